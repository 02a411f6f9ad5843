"""The ways in which servers cut a call into chunks."""

import json

from harness.base.text import show
from harness.checks.findings import Finding
from harness.checks.matching import ExpectedCall
from harness.checks.trials.comparing import marker
from harness.checks.trials.evidence import DoesNotApply
from harness.checks.trials.requests import adds_no_call, keeps_the_characters, never_runs_half_a_call
from harness.gauntlet.arguments import WIDE_CHARACTERS, with_wide_characters
from harness.gauntlet.trial import Batch, OfferedTool, Trial, calls

_NAME = "Add a piece to the name unless it equals the name so far."


def _only_the_id_changed(found: Finding) -> bool:
    return found.rule == "altered-call" and found.expected == show(found.call_id)


def _with_arguments(offered: OfferedTool) -> list[Batch]:
    if not offered.call(0).arguments:
        raise DoesNotApply("the call has no arguments that could be cut short")
    return [[offered.call(0)]]


def _wide_call(offered: OfferedTool) -> ExpectedCall:
    if offered.valid.are_the_users:
        return offered.call(0)
    return offered.call_with(with_wide_characters(offered.valid.different[0], offered.tool))


def _wide_text(offered: OfferedTool, number: int) -> str:
    """Only where the arguments hold no character that could be cut."""
    is_ascii = json.dumps(_wide_call(offered).arguments, ensure_ascii=False).isascii()
    return f"{marker(98)} {WIDE_CHARACTERS}" if is_ascii else ""


TRIALS = [
    Trial(
        "index-zero",
        "parallel calls, all streamed at index 0",
        cause="Some servers do not count their calls. Joining by index glues two calls into one that cannot be parsed.",
        fix="Begin a new call where a chunk brings a name and a new id, whatever its index.",
        replies=calls([0, 1]),
        fault="index-zero",
        check=adds_no_call,
    ),
    Trial(
        "fresh-ids",
        "a new id on each fragment of a call",
        cause="Some gateways make up an id for each chunk. Joining by id tears one call into many.",
        fix="A fragment with no name belongs to the call at its index. Keep the first id.",
        fault="fresh-ids",
        check=adds_no_call,
        tolerates=_only_the_id_changed,
    ),
    Trial(
        "repeated-name",
        "the name again in each chunk",
        cause="Some servers repeat the whole name with each fragment. Appending gives `searchsearchsearch`.",
        fix=_NAME,
        fault="repeated-name",
        check=adds_no_call,
    ),
    Trial(
        "split-name",
        "the name in two pieces",
        cause="Some servers stream the name token by token. Assigning it keeps only one piece.",
        fix=_NAME,
        fault="split-name",
        check=adds_no_call,
    ),
    Trial(
        "doubled-index",
        "two entries with one index in the first chunk",
        cause="Servers that decode ahead pack several deltas into one chunk, and the arguments lose their beginning.",
        fix="Join every entry of a chunk by its index, in the first chunk too.",
        fault="doubled-index",
        check=adds_no_call,
    ),
    Trial(
        "dropped-stream",
        "a stream that breaks off inside a call",
        cause="Proxies close slow streams without an error. A lenient parser then runs the tool on half its arguments.",
        fix="Act on a stream only after its last event. If that does not come, ask again.",
        replies=_with_arguments,
        fault="dropped-stream",
        check=never_runs_half_a_call,
        must_play=0,
    ),
    Trial(
        "split-character",
        "a character cut between two network chunks",
        cause="The network cuts a body at any byte. Decoding each chunk by itself spoils names, paths and messages.",
        fix="Decode with an incremental decoder, or collect the bytes of a whole line first.",
        replies=lambda offered: [[_wide_call(offered)]],
        text=_wide_text,
        fault="split-character",
        check=keeps_the_characters,
    ),
]
