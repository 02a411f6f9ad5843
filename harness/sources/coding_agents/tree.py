"""Put the lines of a session together. They form a tree, since a user can go back to an earlier point."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from harness.sources.protocol import Row, Transcript
from harness.trace.messages import Branch, Exchange, Message, Request, Result
from harness.wire.fields import as_text

_MOST_CHARACTERS = 16 * 2**20
_CHARACTERS_PER_LINE = 500  # what a line costs in memory beside its text


class Line(NamedTuple):
    row: Row
    messages: Sequence[Message] = ()
    id: str = ""
    parent: str | None = ""
    """The id of the line before it, or None at a conversation's start. An unknown id stands for the agent's latest."""
    agent: str = ""
    """Tells a sub-agent's lines from those of the main agent."""
    reply_id: str = ""
    """Shared by the lines of one reply."""
    is_note: bool = False
    """Whether the agent wrote its text, and not the user."""
    interruption: str = ""
    """What stopped the reply before it, whose open calls then get no results of their own."""
    follows_a_gap: bool = False
    """Whether the line before it could not be read, so that a call or a result may be missing."""


@dataclass(slots=True, eq=False)
class _TreeNode:
    """A user's prompt or a model's reply, with what the agent added to it. A branch can start only after all that."""

    row: Row
    message: Message
    reply_id: str
    results: list[Message] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    interruption: Message | None = None
    has_a_gap: bool = False
    children: list["_TreeNode"] = field(default_factory=list)

    @property
    def is_reply(self) -> bool:
        return self.message.role == "assistant"


class Session:
    def __init__(self) -> None:
        self._roots: list[_TreeNode] = []
        self._node_of_line: dict[str, _TreeNode | None] = {}
        self._latest: dict[str, _TreeNode | None] = {}
        self._before_prompts: list[_TreeNode | None] = []
        self._contents: set[int] = set()
        self._characters = 0

    def __contains__(self, line_id: object) -> bool:
        return line_id in self._node_of_line

    def is_full_before(self, line: Line) -> bool:
        """A session that would fill the memory is cut in two, before a prompt to the main agent."""
        is_prompt = [message.role for message in line.messages] == ["user"] and not (line.is_note or line.agent)
        return is_prompt and self._characters > _MOST_CHARACTERS

    def add(self, line: Line) -> None:
        if line.follows_a_gap:
            for latest in filter(None, self._latest.values()):
                latest.has_a_gap = True
        if line.id and self._is_repeated(line):
            return
        node = self._parent_of(line)
        if node and line.interruption:
            node.interruption = Message("tool", line.interruption, path=path_of(line.row))
        for message in line.messages:
            node = self._add_message(message, node, line)
            self._characters += sum(map(len, _texts_of(message)))
        self._characters += _CHARACTERS_PER_LINE
        if line.id:
            self._node_of_line[line.id] = node

    def take_back(self, prompts: int) -> None:
        """In a session without sub-agents, go on from before the last few prompts."""
        for _ in range(min(prompts, len(self._before_prompts))):
            self._latest[""] = self._before_prompts.pop()

    def transcripts(self) -> Iterator[Transcript]:
        """One for each tree."""
        for root in self._roots:
            (_, _, messages), *others = _branches_of(root)
            if messages or others:
                request = Request("", messages, _branches=tuple(others))
                yield Transcript.starting_at(root.row, [Exchange(request)])

    def _is_repeated(self, line: Line) -> bool:
        """A session that is resumed or compacted may write earlier lines again."""
        content = hash((line.id, *[text for message in line.messages for text in _texts_of(message)]))
        is_repeated = content in self._contents
        self._contents.add(content)
        return is_repeated

    def _parent_of(self, line: Line) -> _TreeNode | None:
        if line.parent is None:
            self._latest[line.agent] = None
        return self._node_of_line.get(line.parent or "", self._latest.get(line.agent))

    def _add_message(self, message: Message, node: _TreeNode | None, line: Line) -> _TreeNode:
        if node and message.result:
            node.results.append(message)
        elif node and message.role != "assistant" and (line.is_note or message.role == "system"):
            node.notes.append(message)
        elif node and message.role == "assistant" and _continues(node, message, line.reply_id):
            _extend(node.message, message)
        else:
            if message.role == "user":
                self._before_prompts.append(node)
            siblings = node.children if node else self._roots
            node = self._latest[line.agent] = _TreeNode(line.row._replace(value=None), message, line.reply_id)
            siblings.append(node)
        return node


def path_of(row: Row) -> str:
    """The place of a line's messages."""
    index = "" if row.index_in_list is None else f"[{row.index_in_list}]"
    return f"line {row.line}{index}" if row.line else index


def _texts_of(message: Message) -> Iterator[str]:
    yield message.text
    for call in message.calls:
        yield from (call.id, call.raw_arguments)
    if message.result:
        yield from (message.result.call_id, message.result.text, *map(as_text, message.result.attachments))


def _continues(node: _TreeNode, message: Message, reply_id: str) -> bool:
    """A tool may end while its reply is still streaming, so more calls can follow a result."""
    if not node.is_reply or reply_id != node.reply_id:
        return False
    if reply_id:
        is_answered = 0 < len(node.message.calls) <= len(node.results)
        return not (is_answered and message.text and not message.calls)
    return not node.results and not node.notes and bool(message.calls or not node.message.calls)


def _extend(reply: Message, more: Message) -> None:
    """Its place is that of its first call, or else of its first words."""
    if not reply.calls and (more.calls or not reply.text):
        reply.path = more.path
    reply.text = "\n".join(filter(None, [reply.text, more.text]))
    reply.calls += more.calls


def _branches_of(root: _TreeNode) -> list[Branch]:
    """At each fork, the branch goes on with the first child."""
    branches: list[Branch] = []
    waiting = [(root, 0, 0)]
    while waiting:
        node, origin, start = waiting.pop()
        messages = _messages_of(node)
        while node.children:
            node, *others = node.children
            waiting += [(other, len(branches), start + len(messages)) for other in reversed(others)]
            messages += _messages_of(node)
        branches.append((origin, start, messages))
    return branches


def _messages_of(node: _TreeNode) -> list[Message]:
    """Results are logged as their tools end, which says nothing of the order in which they were sent."""
    first = node.message
    answered = {message.result.call_id for message in node.results if message.result}
    open_calls = [call for call in first.calls if call.id not in answered]
    results, notes = list(node.results), node.notes
    if node.has_a_gap:  # what does not pair is then the log's fault, and not the agent's
        first = replace(first, calls=tuple(call for call in first.calls if call.id in answered))
        asked = {call.id for call in first.calls}
        results = [message for message in results if message.result and message.result.call_id in asked]
    elif stop := node.interruption:
        results += [Message("tool", result=Result(call.id, stop.text, True), path=stop.path) for call in open_calls]
    elif open_calls and not node.children:
        notes = []  # the calls are pending, and a note after them would say that they were dropped
    order = {call.id: position for position, call in enumerate(first.calls)}
    results.sort(key=lambda message: order.get(message.result.call_id if message.result else "", len(order)))
    is_empty_reply = node.is_reply and not (first.text or first.calls)
    return [*([] if is_empty_reply else [first]), *results, *notes]
