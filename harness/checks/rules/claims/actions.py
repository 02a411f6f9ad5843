"""What a call does, read from its tool's name, else from its arguments, else from the tool's description."""

import re
from functools import lru_cache
from typing import NamedTuple

from harness.base.words import words_of
from harness.checks.rules.claims.verbs import READ, RUN, kinds_of, kinds_reported_by, stem, stems_in
from harness.trace.steps import Step


class Action(NamedTuple):
    words: frozenset[str]
    """The stems that name it. Any of them may be its verb."""
    kinds: frozenset[str]
    """Empty where no verb is known."""

    @property
    def only_reads(self) -> bool:
        return self.kinds == {READ}

    @property
    def may_do_anything(self) -> bool:
        return not self.kinds or RUN in self.kinds

    def is_named_by(self, verb: str) -> bool:
        """By a word of its own, or by a synonym of its verb."""
        if RUN in kinds_of(verb):
            return False
        return verb in self.words or verb.removeprefix("re") in self.words or bool(self.kinds & kinds_reported_by(verb))


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_ALSO_NOUNS = _stems(
    "order email mail sms text message issue book post schedule store tweet comment alert bill release test build "
    "commit lock deploy share transfer charge trade new on off back live online active"
)
_SELDOM_VERBS = _stems("file page record contact log index label tag route package review track cat head tail")
"""They are a verb only at the start of a name."""
_MAY_WRITE = _stems("note notice draft prepare compose keep receive experience hit reach ask")
"""In an answer they report no effect, but a tool of such a name may well have one."""
_READS_ONLY_ALONE = _stems("status count")
"""Not in `status_update`."""
_NOUN_ENDING = re.compile(r"(?:ion|ment|ing|[^su]s|[^e]ed)$")
_PHRASAL_VERB = re.compile(r"(check|roll)[_ -]?(in|out|back)(?-i:(?![a-z]))", re.IGNORECASE)
_LIGHT_VERBS = _stems(
    "create make add set submit issue place start trigger initiate apply put post turn switch 创建 提交"
)
"""They leave the meaning to their object: `create_refund` refunds."""
_FILLERS = _stems("mcp tool api the a an to for of by in and or from with as my")
_OPERATIONS = ("action", "operation", "op", "method", "command", "cmd", "sql", "statement", "query")
_PLAINER_VERBS = {"post": "create", "put": "update", "select": "read"}


def action_of(step: Step) -> Action:
    name = step.call.name
    action = _action_in(name)
    if action.kinds and not (action.only_reads and "query" in name.lower()):
        return action
    tool = (step.tools or {}).get(name)
    description = " ".join(tool.description.split()[:8]) if tool else ""
    for told in (_operation_of(step), _action_in(description)):
        if told.kinds:
            return Action(action.words | told.words, told.kinds)
    return action


def action_of_tool(name: str, description: str) -> Action:
    """For a tool that was not called. Its description adds no words, since it names much that the tool does not do."""
    action = _action_in(name)
    return action if action.kinds else action._replace(kinds=_action_in(" ".join(description.split()[:8])).kinds)


def _operation_of(step: Step) -> Action:
    """What a general tool was told to do, such as a shell's commands or the first word of some SQL."""
    arguments = step.call.arguments or {}
    key = next((key for key in _OPERATIONS if isinstance(arguments.get(key), str)), "")
    operation = str(arguments.get(key, ""))[:300]
    if key in ("sql", "statement", "query"):
        statement = re.match(r"\s*(select|insert|update|delete|create|drop|alter|truncate|grant)\b", operation, re.I)
        operation = statement[1] if statement else ""
    operation = _PLAINER_VERBS.get(operation.lower(), operation)
    commands = [_action_in(" ".join(command.split()[:2])) for command in re.split(r"&&|[;|\n]", operation)]
    kinds = frozenset(kind for command in commands for kind in command.kinds)
    if key in ("command", "cmd") and not all(command.only_reads for command in commands):
        kinds |= {RUN}  # a script may do anything
    return Action(frozenset(word for command in commands for word in command.words), kinds - {READ} or kinds)


@lru_cache(maxsize=1024)
def _action_in(name: str) -> Action:
    name = _PHRASAL_VERB.sub(lambda found: found[1] + found[2].lower(), name)
    words = [word for word in stems_in(name) if word not in _FILLERS]
    known = [word for word in words if kinds_of(word) and RUN not in kinds_of(word) and word not in _MAY_WRITE]
    nouns = _ALSO_NOUNS | {stem(word) for word in words_of(name) if _NOUN_ENDING.search(word)}
    verbs = (
        [word for word in known if word not in nouns | _SELDOM_VERBS]  # in `order_cancel`, "order" is not the verb
        or [word for word in known if word not in _SELDOM_VERBS or word == words[0]]
    )
    if len(verbs) > 1:
        verbs = [verb for verb in verbs if verb not in _READS_ONLY_ALONE] or verbs
    if verbs and READ in kinds_of(verbs[0]) and not {"and", "or"} & set(words_of(name)):
        return Action(frozenset(words), frozenset([READ]))
    if verbs and verbs[0] in _LIGHT_VERBS:
        verbs = known
    kinds = frozenset(kind for verb in verbs for kind in kinds_of(verb))
    return Action(frozenset(words), kinds - {READ} or kinds)
