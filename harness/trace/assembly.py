"""From exchanges to conversations, in which each message and each call stands once. No input is changed."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from harness.trace.answer_tools import acknowledges_an_answer, is_described_as_answer_tool, looks_like_answer_tool
from harness.trace.choices import choices_of, quoted_choice
from harness.trace.destinations import destination_of
from harness.trace.echoes import take_echoes, without_echoes
from harness.trace.late_results import late_results, without_held_results
from harness.trace.linking import LinkedExchange, Linker
from harness.trace.messages import Branch, Exchange, Message, Request, ToolSpec, was_sent
from harness.trace.pairing import PairingFault, pair
from harness.trace.pairing_by_name import pair_by_name
from harness.trace.relayed import read_relayed
from harness.trace.side_calls import side_call_faults
from harness.trace.steps import Conversation, Entry, Step, final_answers, is_running
from harness.trace.text_calls import with_action
from harness.trace.text_style import answer_in_text, read_written_calls, unanswered_in_a_log


@dataclass(slots=True)
class Assembly:
    """Grows by `take_request` and then `take_reply`, for each exchange in its order."""

    answer_tools: Collection[str] = ()
    """Those that the user has declared."""
    followed: dict[int, list[int]] = field(default_factory=dict)
    """By the number of a request, the choices of its reply that the agent goes on with. Otherwise it is the first."""
    is_outdated: bool = False
    """Whether `followed` has gained a choice since that reply was taken."""
    conversations: list[Conversation] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """In the order of their requests."""
    replies: list[Entry] = field(default_factory=list)
    faults: list[PairingFault] = field(default_factory=list)
    """With repeats: each request has the faults of its whole history."""
    conversation_of_each_request: list[Conversation] = field(default_factory=list)
    _linker: Linker = field(default_factory=Linker)

    def take_transcript(self, request: Request) -> None:
        """A logged conversation: one list of messages, with no replies to link."""
        pair_calls = pair_by_name if request._pairs_by_name else pair
        partial = bool(request.previous_reply or request.conversation)
        self.steps, self.faults = pair_calls(
            request.messages,
            request.tools,
            None,
            results_follow_calls=request.results_follow_calls,
            sent=False,
            partial=partial,
        )
        self.faults += side_call_faults(request, [], None, sent=False, partial=partial)
        messages, written = read_written_calls(request.messages, request, None)
        self.steps += written
        self.faults += unanswered_in_a_log(written, messages)
        self._note_answers(self.steps, request)
        conversation = self._conversation_after(None)
        self.conversation_of_each_request.append(conversation)
        self._extend(conversation, messages, self.steps, request.tools, None)
        for branch in request._branches:
            self._take_branch(branch, request)

    def _take_branch(self, branch: Branch, request: Request) -> None:
        origin, start, messages = branch
        steps, faults = pair(messages, request.tools, None, results_follow_calls=True, sent=False, partial=False)
        self._note_answers(steps, request)
        self.steps += steps
        self.faults += faults
        self.conversations.append(Conversation(self.conversations[origin].entries[:start]))
        self._extend(self.conversations[-1], messages, steps, request.tools, None)

    def take_request(self, number: int, exchange: Exchange) -> LinkedExchange:
        request, linked = exchange.request, self._linker.prepare(number, exchange)
        parent, start, appended = self._linker.link(linked)
        unquoted = _unquoted_reply(request, parent)
        pair_calls = pair_by_name if request._pairs_by_name else pair
        partial = bool(request.conversation or (request.previous_reply and not unquoted))
        late = late_results(parent.running, linked.messages[start:]) if parent else []
        steps, faults = pair_calls(
            [*unquoted, *without_held_results(request, late)],
            linked.tools,
            number,
            results_follow_calls=request.results_follow_calls,
            sent=was_sent(exchange),
            partial=partial,
        )
        faults += side_call_faults(request, unquoted, number, sent=was_sent(exchange), partial=partial)

        new, answered = request.messages, []
        if parent:
            self._note_choice(parent, linked.messages[start:])
            new, answered = [*unquoted, *linked.messages[start:]], parent.steps
            new = answer_in_text(parent, linked, [appended] if appended else new)
            new_ids = set(map(id, new))
            steps = take_echoes(parent, linked, [step for step in steps if id(step.message) in new_ids], new)
            for step, message in late:
                step.answer, step.answered_in = message, number
            answered = answered + parent.running
            if parent.said:
                new = without_echoes(new, steps)
        new, written = read_written_calls(read_relayed(new, answered, number), request, number)
        steps += written
        self._note_answers(steps, request)
        self.faults += faults
        self.steps += steps
        linked.running = [step for step in answered + steps if is_running(step)]
        linked.conversation = self._conversation_after(parent)
        self.conversation_of_each_request.append(linked.conversation)
        self._extend(linked.conversation, new, steps + answered, linked.tools, number)
        if was_sent(exchange):
            self._note_going_on(linked.conversation.entries)
        return linked

    def take_reply(self, linked: LinkedExchange) -> None:
        """Also for an exchange that failed, or has no reply: a later request may be its retry."""
        choices = choices_of(linked.exchange)
        first, *others = self.followed.get(linked.number, [0])
        forks = [replace(linked, conversation=Conversation(list(linked.conversation.entries))) for _ in others]
        self._take_choice(linked, choices[first] if choices else None)
        for fork, index in zip(forks, others, strict=True):
            self.conversations.append(fork.conversation)
            self._take_choice(fork, choices[index])

    def _note_choice(self, parent: LinkedExchange, new: list[Message]) -> None:
        index = quoted_choice(parent.exchange, new)
        if index is not None and index not in self.followed.setdefault(parent.number, []):
            self.followed[parent.number].append(index)
            self.is_outdated |= self.followed[parent.number] != [0]

    def _take_choice(self, linked: LinkedExchange, said: Message | None) -> None:
        conversation = linked.conversation
        if said:
            linked.said = said
            said = with_action(said, linked.request)
            turn = conversation.entries[-1].turn if conversation.entries else 1
            linked.steps = [Step(call, said, linked.number, linked.tools, live=True, turn=turn) for call in said.calls]
            entry = Entry(said, linked.number, linked.tools, turn, linked.steps, live=True)
            self._note_answers(linked.steps, linked.request)
            self.steps += linked.steps
            self.replies.append(entry)
            conversation.entries.append(entry)
            if not said.calls and not linked.request.forced_tool:
                self._note_ignored_calls(linked)
        linked.end = len(conversation.entries)
        self._linker.add(linked)

    def _conversation_after(self, parent: LinkedExchange | None) -> Conversation:
        """The parent's own, or a fork of it if another request has carried it on already."""
        if parent:
            parent.continued = True
            if parent.end == len(parent.conversation.entries):
                return parent.conversation
        conversation = Conversation(parent.conversation.entries[: parent.end] if parent else [])
        self.conversations.append(conversation)
        return conversation

    def _note_ignored_calls(self, linked: LinkedExchange) -> None:
        """An agent that sends the same request again goes on as if the first reply's calls had never come."""
        earlier = self._linker.same_request_as(linked)
        if (
            earlier
            and earlier.number != linked.number
            and destination_of(earlier.request) == destination_of(linked.request)
        ):
            for step in earlier.steps:
                if step.call.arguments is not None:
                    step.passed_over_in = step.passed_over_in or linked.number
                if not (step.call.name in self.answer_tools or is_described_as_answer_tool(step.call.name, step.tools)):
                    step.is_final_answer = False

    def _note_answers(self, steps: list[Step], request: Request) -> None:
        for step in steps:
            call = step.call
            if call.name in self.answer_tools or looks_like_answer_tool(call.name, step.tools, request.forced_tool):
                step.is_final_answer = call.arguments is not None or call.kind == "other"

    def _note_going_on(self, entries: list[Entry]) -> None:
        """The model is asked again before any user has spoken, so what only looked like an answer was none."""
        for step in _answers_at_the_end(entries):
            if step.call.name not in self.answer_tools and not acknowledges_an_answer(step.result):
                step.is_final_answer = False

    def _extend(
        self,
        conversation: Conversation,
        messages: list[Message],
        steps: list[Step],
        tools: dict[str, ToolSpec] | None,
        request: int | None,
    ) -> None:
        """Add messages, each with the calls that it holds or the call that it answers."""
        steps_of: dict[int, list[Step]] = {}
        has_answers = False
        for step in steps:
            steps_of.setdefault(id(step.message), []).append(step)
            if step.answer:
                steps_of[id(step.answer)] = [step]
            step.is_final_answer = step.is_final_answer or acknowledges_an_answer(step.result)
            has_answers = has_answers or step.is_final_answer
        entries = conversation.entries
        turn, last_role = (entries[-1].turn, entries[-1].message.role) if entries else (1, None)
        for message in messages:
            if message.role == "user" and (last_role == "assistant" or (has_answers and _answers_at_the_end(entries))):
                turn += 1
            elif message.role == "assistant" and has_answers:
                self._note_going_on(entries)
            last_role = message.role
            own_steps = steps_of.get(id(message), [])
            entries.append(Entry(message, request, tools, turn, own_steps))
            if message.calls:
                for step in own_steps:
                    step.turn = turn


def _answers_at_the_end(entries: list[Entry]) -> list[Step]:
    """Those of the last assistant message, if no user has spoken since."""
    last = next((entry for entry in reversed(entries) if entry.message.role in ("assistant", "user")), None)
    return final_answers(last) if last else []


def _unquoted_reply(request: Request, parent: LinkedExchange | None) -> list[Message]:
    """The reply that this request answers without quoting it, because the server holds it."""
    if not (parent and parent.said and (request.previous_reply or request.conversation)):
        return []
    quoted = {call.id for message in request.messages for call in message.calls}
    return [] if any(call.id in quoted for call in parent.said.calls) else [parent.said]
