"""The sequences that every run plays, whatever its seed. Each has the shape of a common kind of bug."""

from collections.abc import Iterator, Sequence
from itertools import islice, product, zip_longest

from harness.fuzzing.sequences.steps import SequenceStep, StepMaker
from harness.fuzzing.targets.roles import ends_something

_MAX_OF_A_KIND = 400
_MAX_READS = 8
"""Calls of reading tools, whose results give a sequence further ids."""


def planned_sequences(makers: Sequence[StepMaker]) -> Iterator[list[SequenceStep]]:
    writers = [maker for maker in makers if not maker.tool.reads_only]
    yield from islice(_in_turns(writers, makers), _MAX_OF_A_KIND)
    yield from islice(_with_other_ids(writers, makers), _MAX_OF_A_KIND)
    for kind in (_with_whole_amounts, _interrupted, _after_rows):
        yield from islice(kind(writers), _MAX_OF_A_KIND)


def _in_turns(writers: list[StepMaker], makers: Sequence[StepMaker]) -> Iterator[list[SequenceStep]]:
    """Such as a change of bags after a cancel."""
    for first, second in product(map(SequenceStep, writers), makers):
        yield [first, SequenceStep(second)] if second.tool.reads_only else [first, SequenceStep(second), first]


def _with_other_ids(writers: list[StepMaker], makers: Sequence[StepMaker]) -> Iterator[list[SequenceStep]]:
    """Such as a transfer to an account that does not exist, or a ticket that goes to a second agent."""
    reads = [SequenceStep(maker) for maker in makers if maker.tool.reads_only][:_MAX_READS]
    for maker in writers:
        for path in maker.id_places if len(maker.id_places) > 1 else ():
            yield [SequenceStep(maker, unknown_id=path, takes_all=True)]
            yield [SequenceStep(maker), *reads, SequenceStep(maker, other_id=path)]


def _with_whole_amounts(writers: list[StepMaker]) -> Iterator[list[SequenceStep]]:
    """Such as a full refund, twice."""
    for first, second in product(writers, writers):
        if second.takes_an_amount:
            yield [SequenceStep(maker, takes_all=True) for maker in (first, second, second, first)]


def _interrupted(writers: list[StepMaker]) -> Iterator[list[SequenceStep]]:
    """Another call comes between a tool and its set-up, such as a withdrawal between a hold and its capture."""
    by_name = {maker.tool.name: maker for maker in writers}
    for last, other in product(writers, writers):
        names = [call.name for call in last.tool.working.setup] if last.tool.working else []
        setup = [by_name[name] for name in names if name in by_name]
        if len(setup) > 1 and other is not last:
            makers = [*setup, other, last]
            yield [SequenceStep(maker) for maker in makers]
            if any(maker.takes_an_amount for maker in makers):
                yield [SequenceStep(maker, takes_all=True) for maker in makers]


def _after_rows(writers: list[StepMaker]) -> Iterator[list[SequenceStep]]:
    """A setting shows only in later calls, as when an insured booking alone can be cancelled twice."""
    users = [maker for maker in writers if maker.tool.takes_an_id]
    lasting = [SequenceStep(maker, takes_all=True) for maker in users if not ends_something(maker.tool.name)]
    ending = [SequenceStep(maker) for maker in users if ends_something(maker.tool.name)]
    for rows in zip_longest(*(maker.rows for maker in writers)):
        for writer, row in zip(writers, rows, strict=True):
            if row is None:
                continue
            first = SequenceStep(writer, row=row)
            yield from ([first, SequenceStep(second), SequenceStep(second)] for second in users)
            others = [step for step in lasting if step.maker is not writer]
            yield [first, *others, *others, *ending]
