"""The job of `harness import`: pick conversations from logs, and write their files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.files import atomic_write
from harness.base.usercode import load_object
from harness.importing.cases import ImportedCases, cases_text
from harness.importing.conversations import LoggedConversation
from harness.importing.picking import Picks, picked_from
from harness.importing.scenarios import NOT_STUBBED, ScenarioOptions, scenario_from
from harness.importing.tools import named_group
from harness.runner.user_code import class_of, parameters_of_agent
from harness.settings import Settings
from harness.sources.protocol import Transcript


@dataclass
class Imported:
    """What an import has done so far."""

    transcripts: int = 0
    conversations: int = 0
    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """The files that were there already."""
    not_stubbed: set[str] = field(default_factory=set)
    found_by_name: set[str] = field(default_factory=set)
    """The references to what is stubbed without `--tools` having named it."""
    taken_for_mcp: set[str] = field(default_factory=set)
    kept_without_stubs: list[str] = field(default_factory=list)
    lacking_a_call: list[str] = field(default_factory=list)
    with_hidden_arguments: list[str] = field(default_factory=list)

    def conversations_in(
        self, transcripts: Iterable[Transcript], picks: Picks, settings: Settings
    ) -> Iterator[LoggedConversation]:
        for transcript in transcripts:
            self.transcripts += 1
            for conversation in picked_from(transcript, picks, settings):
                self.conversations += 1
                yield conversation

    def write_scenario(self, conversation: LoggedConversation, options: ScenarioOptions, folder: Path) -> None:
        scenario = scenario_from(conversation, options)
        path = folder / scenario.file_name
        if path.exists() or path.is_symlink():
            self.kept.append(str(path))
            with suppress(OSError):
                if NOT_STUBBED.encode() in path.read_bytes():
                    self.kept_without_stubs.append(str(path))
                    self.not_stubbed.update(scenario.not_stubbed)
            return
        self._write(path, scenario.text)
        self.not_stubbed.update(scenario.not_stubbed)
        for group in scenario.groups:
            self.taken_for_mcp.update(name for name, tool in group.tools.items() if isinstance(tool, str))
            if group.is_a_guess:
                self.found_by_name.add(group.reference)
        if conversation.lacks_a_call:
            self.lacking_a_call.append(str(path))
        if scenario.hides_arguments:
            self.with_hidden_arguments.append(str(path))

    def write_cases(self, cases: ImportedCases, path: Path) -> None:
        if cases.by_id:
            self._write(path, cases_text(list(cases.by_id.values()), path))

    def _write(self, path: Path, text: str) -> None:
        with atomic_write(path) as file:
            file.write(text)
        self.written.append(str(path))


def missing_arguments(agent: str) -> list[str]:
    """Those that the agent or its class requires, and that a scenario does not give."""
    return [
        name
        for name, one in parameters_of_agent(agent).items()
        if one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD) and name != "data"
    ]


def scenario_options(agent: str, tools: str | None, with_script: bool, settings: Settings) -> ScenarioOptions:
    """A wrong name is refused here, before any file holds it."""
    parameters_of_agent(agent)
    agent_code = class_of(agent) or load_object(agent)
    return ScenarioOptions(agent, agent_code, named_group(tools) if tools else None, with_script, settings)
