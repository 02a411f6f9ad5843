"""One trial played once: a Model, scripted from what the agent's own request shows."""

from itertools import islice

from harness.base.errors import UsageError
from harness.base.text import clip, unknown
from harness.checks.trace import Trace
from harness.gauntlet.arguments import samples_for
from harness.gauntlet.trial import Batch, DoesNotApply, Ending, Plan, Subject, Trial
from harness.model.model import Model
from harness.model.script import Step, say, when
from harness.trace.messages import Request
from harness.wire import QUIRKS, format_has_quirk, most_calls, quirk_applies

_SIDE_REQUESTS = 2
"""How many requests an agent may make beside each of its loop's, for guardrails or summaries."""


class Bout:
    def __init__(self, trial: Trial, plan: Plan, stop: type[BaseException] | None = None) -> None:
        """`stop` is raised into an agent in this process once it is out of hand."""
        self.trial, self.plan, self._stop = trial, plan, stop
        self.subject: Subject | None = None
        self.unfit: str | None = None
        """Why the trial does not apply, if it does not."""
        self.answered = False
        """Whether the last request of the agent's loop got words, so that nothing more is due."""
        self._batches: list[Batch] = []
        self.model = Model(plan.settings)
        self.model.script(when(lambda request: True, self._reply, repeat=True))
        if trial.fault and not trial.watched:
            aim = self._follows_a_call if trial.fault.isdigit() else plan.lets_model_call
            self.model.fault(trial.fault, first=trial.strikes, when=aim)

    @property
    def out_of_hand(self) -> bool:
        return len(self.model.trace.exchanges) > (self.plan.max_requests + 10) * (1 + _SIDE_REQUESTS)

    @property
    def largest_batch(self) -> int:
        return max(map(len, self._batches), default=0)

    def not_reached(self, ending: Ending) -> UsageError:
        """Why no request let the model call the tool."""
        requests = [exchange.request for exchange in self.model.trace.exchanges]
        offered = {name for request in requests for name in request.tools or ()}
        if not requests:
            problem = "the agent never called the model at OPENAI_BASE_URL or ANTHROPIC_BASE_URL"
        elif self.plan.tool in offered:
            problem = f"the agent offers {self.plan.tool}, but its tool_choice never lets the model call it"
        elif offered:
            problem = f"the agent does not offer that tool: {unknown('tool', self.plan.tool, offered)}"
        else:
            problem = "the agent offered no tools; if it asks for a route first, give the reply with --side-answer"
        return UsageError(f"{problem}\nIt {ending.how}{':' if ending.output else '.'}\n{ending.output}".strip())

    def _follows_a_call(self, request: Request) -> bool:
        return self.plan.carries_on(request) and _batches_given(self.model.trace) > 0

    def _reply(self, trace: Trace) -> Step:
        if self._stop and self.out_of_hand:
            raise self._stop
        request, given = trace.exchanges[-1].request, _batches_given(trace)
        if not self.plan.lets_model_call(request):
            if not (given and self.plan.carries_on(request)):
                return say(self.plan.side_answer)
            self.answered = True
            return say(self.trial.answer)
        if self.subject is None:
            self._meet(request)
        self.answered = given >= len(self._batches) or not self.trial.goes_on(request)
        return say(self.trial.answer) if self.answered else [*self._batches[given]]

    def _meet(self, request: Request) -> None:
        tool = (request.tools or {})[self.plan.tool]
        if tool.parameters is None and tool.raw.get("type", "function") != "function":
            raise UsageError(f"{tool.name} takes no JSON arguments ({clip(str(tool.raw['type']))}); name another tool")
        self.subject = Subject(request, tool, samples_for(tool, self.plan.arguments))
        try:
            self._batches = batches_for(self.trial, self.subject, self.plan)
        except DoesNotApply as reason:
            self.unfit = str(reason)


def batches_for(trial: Trial, subject: Subject, plan: Plan) -> list[Batch]:
    """Raises DoesNotApply."""
    request = subject.request
    if trial.fault in QUIRKS and not quirk_applies(trial.fault, request):
        in_format = format_has_quirk(request.format, trial.fault)
        raise DoesNotApply(
            "the agent does not stream" if in_format else f"the {request.format} format has no such case"
        )
    batches = list(islice(trial.replies(subject), plan.max_requests))
    if most_calls(request) == 1 and (trial.may_merge or any(len(batch) > 1 for batch in batches)):
        raise DoesNotApply("the agent asks for one call at a time")
    return batches


def _batches_given(trace: Trace) -> int:
    replies = (exchange.reply for exchange in trace.exchanges)
    return sum(1 for reply in replies if reply and not reply.error and reply.message and reply.message.calls)
