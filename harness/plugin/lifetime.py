"""A test's Model lasts from before its first fixture until after its last, so that no fixture reaches the provider."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext

import pytest

from harness.base.private import require_private
from harness.checks.findings import CheckFailed, errors_in
from harness.checks.rules.cassettes import CASSETTE_UNUSED
from harness.checks.rules.playback import SCRIPT_UNUSED
from harness.model.model import Model, playback_of
from harness.plugin.session import marked_settings, model_for, set_placeholders
from harness.plugin.verdicts import judge_test, note_cassette

_LEFTOVERS = {CASSETTE_UNUSED.name, SCRIPT_UNUSED.name}


class Lifetime:
    def __init__(self, item: pytest.Item, *, has_cassette: bool) -> None:
        self.item = item
        self.model = model_for(item) if has_cassette else Model(marked_settings(item))
        self._playback = playback_of(self.model)
        self._playback.connections.policy.name = item.nodeid
        if item.config.getoption("harness_record") in ("stale", "all"):
            note_cassette(item, self._playback.recorder.path)
        self._next_item: pytest.Item | None = None
        self._is_tearing_down = False
        self._teardown_error: BaseException | None = None
        with ExitStack() as stack:
            stack.enter_context(closing(self.model))
            stack.enter_context(self.model.intercept())
            self._undo = stack.pop_all()

    def close(self) -> None:
        self._undo.close()

    @contextmanager
    def as_fixture(self) -> Iterator[Model]:
        """Earlier fixtures may have emptied the environment, or opened a cassette of their own, which ours go over."""
        with pytest.MonkeyPatch.context() as patch, self.model.intercept():
            set_placeholders(patch, self.model.settings, self.item.config.getoption("harness_record"))
            yield self.model

    def judge(self, failure: BaseException | None, next_item: pytest.Item | None) -> None:
        """Raise unless the test has passed. `failure` is what it raised."""
        __tracebackhide__ = True
        has_raised = failure is not None or bool(getattr(self.item, "_excinfo", None))
        try:
            judge_test(self.item, self.model, failure, self._playback.verdict)
        except CheckFailed as verdict:
            if not has_raised and all(found.rule in _LEFTOVERS for found in errors_in(verdict.findings)):
                self._next_item, plugins = next_item, self.item.config.pluginmanager
                plugins.register(self)
                self._undo.callback(plugins.unregister, self)
            raise

    def judge_fixtures(self, failure: BaseException | None) -> None:
        """Raise for the requests that they were refused, and for `failure`, which is what they raised."""
        __tracebackhide__ = True
        judge_test(self.item, self.model, failure, self._playback.findings_of_fixtures)

    @contextmanager
    def teardown(self) -> Iterator[None]:
        __tracebackhide__ = True
        self._begin_teardown()
        failure = None
        try:
            yield
            if self._teardown_error:
                raise self._teardown_error
        except Exception as error:
            failure = error
        self.judge_fixtures(failure)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        """A test that failed only for replies left over may have fixtures that ask for them as they close.

        So these are torn down before its result is shown. Every plugin has seen that result by now, with them open.
        """
        if report.when == "call" and report.failed and type(report) is pytest.TestReport:  # not a subtest's
            self._tear_down_fixtures()
            if not self._playback.leftover_replies():
                report.outcome, report.longrepr = "passed", None
                findings = getattr(report, "harness", {}).get("findings", [])
                findings[:] = [found for found in findings if found["rule"] not in _LEFTOVERS]
        return (yield)

    def _begin_teardown(self) -> None:
        if not self._is_tearing_down:
            self._is_tearing_down = True
            self._playback.responder.forget_problems()

    def _tear_down_fixtures(self) -> None:
        self._begin_teardown()
        fixtures = self.item.session._setupstate
        require_private(fixtures, "teardown_exact", package="pytest")
        capture = self.item.config.pluginmanager.get_plugin("capturemanager")
        try:
            with capture.item_capture("teardown", self.item) if capture else nullcontext():
                fixtures.teardown_exact(self._next_item)
        except (Exception, BaseExceptionGroup, pytest.fail.Exception, pytest.skip.Exception) as error:
            self._teardown_error = error
