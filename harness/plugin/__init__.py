"""The pytest plugin. Every pytest run loads this file, so it imports nothing else until a test uses the harness."""

import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from harness.model.model import Model
    from harness.plugin.lifetime import Lifetime

LEVELS = {
    "executor": "level 1: tools and their receipts, with no model",
    "loop": "level 2: one call through the agent's loop",
    "scenario": "level 3: several steps or user turns",
}
_MODEL: "pytest.StashKey[Model]" = pytest.StashKey()
_LIFETIME: "pytest.StashKey[Lifetime | None]" = pytest.StashKey()
"""On the config, for the test that is running."""
_NEXT_ITEM: "pytest.StashKey[pytest.Item | None]" = pytest.StashKey()
_REPORTS = ("html", "junit", "markdown", "report-json")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("harness").addoption
    add(
        "--harness-record",
        choices=("none", "missing", "stale", "all"),
        default="none",
        help="which cassettes to record; stale means missing or out of date (default: none)",
    )
    add("--harness-coverage", action="store_true", help="show what the suite never tests about each tool")
    add(
        "--harness-min-coverage",
        metavar="FRACTION",
        type=float,
        help="show the coverage, and fail the run if it is lower",
    )
    for kind in _REPORTS:
        optional = {"nargs": "?", "const": ""} if kind == "html" else {}
        add(f"--harness-{kind}", metavar="FILE", help=f"write a report, as `harness run --{kind}` does", **optional)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """This comes before any of the user's code, which may build its client at import."""
    _stop_rewriting_our_asserts(early_config)
    if "--harness-html" in args:
        from harness.plugin.reporting import restore_test_path

        restore_test_path(early_config, args)
    for folder in (early_config.rootpath, *early_config.rootpath.parents):
        if (project := folder / "pyproject.toml").is_file():
            if b"[tool.harness" in project.read_bytes():
                from harness.plugin.session import prepare_project

                prepare_project(early_config)
            return


def _stop_rewriting_our_asserts(config: pytest.Config) -> None:
    """pytest would compile every module of an installed plugin anew, which takes a second in each fresh environment."""
    getattr(config.pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("harness")


def pytest_configure(config: pytest.Config) -> None:
    for level, meaning in LEVELS.items():
        config.addinivalue_line("markers", f"{level}: {meaning}")
    config.addinivalue_line("markers", "harness(**settings): change any key of [tool.harness] for this test")
    if config.getoption("harness_coverage") or config.getoption("harness_min_coverage") is not None:
        from harness.plugin.coverage import measure_coverage

        measure_coverage(config)
    if any(config.getoption(f"--harness-{kind}") is not None for kind in _REPORTS):
        from harness.plugin.reporting import Reporting

        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(Reporting(config, LEVELS))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not file_path.name.endswith((".scenario.yaml", ".scenario.yml")):
        return None
    from harness.plugin.scenario_files import ScenarioFile

    return ScenarioFile.from_parent(parent, path=file_path)


@pytest.fixture
def harness_model(request: pytest.FixtureRequest) -> Iterator["Model"]:
    """Plays the model for the test's agent, from a script or the test's cassette, and runs the rules afterwards."""
    lifetime = _lifetime_of(request.node) or _begin(request.node, has_cassette=True)  # as by `getfixturevalue`
    with lifetime.as_fixture() as model:
        request.node.stash[_MODEL] = model
        yield model


@pytest.fixture
def model(harness_model: "Model") -> "Model":
    """The same as `harness_model`."""
    return harness_model


@pytest.fixture
def gauntlet(request: pytest.FixtureRequest, harness_trial: str) -> Iterator[Any]:
    """Runs the test once for each trial of the gauntlet. Call it: `gauntlet(agent, tool=get_weather)`."""
    from harness.plugin.gauntlet_fixture import gauntlet_for

    with gauntlet_for(request.node, harness_trial) as play:
        yield play


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "harness_trial" in metafunc.fixturenames:
        from harness.gauntlet.trials import TRIALS

        metafunc.parametrize("harness_trial", list(TRIALS))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, object, object]:
    item.config.stash[_NEXT_ITEM] = nextitem
    return (yield)


def pytest_runtest_setup(item: pytest.Item) -> None:
    """This comes after the marks that skip a test, and before its fixtures."""
    fixtures = getattr(item, "fixturenames", ())
    if "harness_model" in fixtures or "harness_trial" in fixtures:
        _begin(item, has_cassette="harness_model" in fixtures)


@pytest.hookimpl(wrapper=True, specname="pytest_runtest_setup")
def pytest_runtest_setup_failure(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    try:
        return (yield)
    except Exception as raised:
        if not (lifetime := _lifetime_of(item)):
            raise
        failure = raised
    lifetime.judge_fixtures(failure)
    raise failure


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[Any], request: Any) -> Generator[None, object, object]:
    """The threads of a fixture that many tests share are not the first test's."""
    __tracebackhide__ = True
    if fixturedef.scope == "function" or not request.config.stash.get(_LIFETIME, None):
        return (yield)
    from harness.model.transports.owners import unowned

    with unowned():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """The rules run here, so that a finding fails the test itself and not its teardown."""
    __tracebackhide__ = True
    failure = None
    try:
        yield
    except (Exception, pytest.fail.Exception) as raised:
        if _MODEL not in item.stash:
            raise
        failure = raised
    if _MODEL in item.stash and (lifetime := _lifetime_of(item)):  # the test may have used `getfixturevalue`
        lifetime.judge(failure, item.config.stash.get(_NEXT_ITEM, None))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    if not (lifetime := _lifetime_of(item)):
        return (yield)
    try:
        with lifetime.teardown():
            yield
    finally:
        _end(item.config)


def pytest_unconfigure(config: pytest.Config) -> None:
    """After an interrupt, the fixtures are torn down only when the session ends."""
    _end(config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    raised_ours = call.excinfo is not None and call.excinfo.type.__module__.startswith("harness.")
    model = item.stash.get(_MODEL, None)
    if model and call.when == "teardown":
        del item.stash[_MODEL]  # pytest keeps every item to the end of the run
    level = next((mark.name for mark in item.iter_markers() if mark.name in LEVELS), None)
    if raised_ours or model or level or _lifetime_of(item) or "harness_trial" in getattr(item, "fixturenames", ()):
        from harness.plugin.verdicts import annotate

        annotate(report, item, call, model, level)
    return report


def pytest_runtest_logfinish() -> None:
    """Only now has every fixture undone its mocks."""
    if sleep_patch := sys.modules.get("harness.model.backoff.shortening"):
        sleep_patch.restore_sleep()


def pytest_sessionfinish(session: pytest.Session) -> None:
    """This comes before the terminal shows the failures."""
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if terminal and (failed := [report for report in _our_reports(terminal) if report.failed]):
        from harness.plugin.out_of_date import shorten_failures

        shorten_failures(terminal, failed)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    if reports := _our_reports(terminalreporter):
        from harness.plugin.summary import print_summary

        print_summary(terminalreporter, reports)


def _our_reports(terminal: Any) -> list[Any]:
    return [report for group in terminal.stats.values() for report in group if hasattr(report, "harness")]


def _begin(item: pytest.Item, *, has_cassette: bool) -> "Lifetime":
    from harness.plugin.lifetime import Lifetime

    _end(item.config)
    lifetime = item.config.stash[_LIFETIME] = Lifetime(item, has_cassette=has_cassette)
    return lifetime


def _lifetime_of(item: pytest.Item) -> "Lifetime | None":
    lifetime = item.config.stash.get(_LIFETIME, None)
    return lifetime if lifetime and lifetime.item is item else None


def _end(config: pytest.Config) -> None:
    if lifetime := config.stash.get(_LIFETIME, None):
        config.stash[_LIFETIME] = None
        lifetime.close()
