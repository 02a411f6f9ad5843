"""Let each fault meet each setting: each value of an enum or a boolean, and each optional argument present and absent.

One row of arguments holds many settings at once. So the rows are about as many as the values of the largest enum, and
the examples that many times the faults, however many parameters there are.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, islice
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, equal, format_path, parse, put, value_at
from harness.base.text import show
from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.inputs.examples import as_text, constraint_name, not_finite, valid_example
from harness.fuzzing.inputs.rebasing import Kept, first_items, grafted
from harness.fuzzing.inputs.shapes import Shape
from harness.fuzzing.inputs.space import InputSpace, Site
from harness.fuzzing.inputs.values import edge_values

_ROWS_WITH_EVERY_FAULT = 32
"""In further rows, which only a large enum needs, each constraint is broken in one way, and the ways take turns."""
_MAX_VALID_PAIRS = 2000
_MAX_SITES = 100
"""The work grows with the square of the sites, since each adds faults and makes every row larger."""
_MAX_VALUES_OF_AN_ENUM = 300
_TOO_MANY_SITES = f"the fuzzer's limit for pairs is {_MAX_SITES} parameters and alternatives"
_TOO_MANY_VALUES = f"the fuzzer's limit for pairs is {_MAX_VALUES_OF_AN_ENUM} values of an enum"
_PRESENT = object()


class _Setting(NamedTuple):
    site: Site
    value: Json
    """MISSING for an absent argument, and _PRESENT for any value of the site's shape."""

    def holds_in(self, arguments: JsonObject) -> bool:
        path = self.site.path
        found = value_at(arguments, path)
        if self.value is MISSING:
            return found is MISSING and isinstance(value_at(arguments, path[:-1]), dict)
        if self.value is _PRESENT:
            return found is not MISSING and (len(self.site.alternatives) == 1 or self.site.shape.describes(found))
        return equal(found, self.value)

    def excludes(self, other: "_Setting") -> bool:
        """Nothing can be set inside an argument that is absent."""
        outer, inner = (self, other) if len(self.site.path) < len(other.site.path) else (other, self)
        is_inside = inner.site.path[: len(outer.site.path)] == outer.site.path
        return outer.value is MISSING and is_inside and self is not other


class Pairs:
    """`space.plain` is what every row starts from."""

    def __init__(self, space: InputSpace, kept: Kept) -> None:
        self._space = space
        self._kept = kept
        self.not_tried: dict[str, str] = {}
        """What a limit left out, with the reason, as in the coverage."""
        self._sites = self._within_the_limit([site for site in space.sites if not _repeats_an_item(site, space)])
        self._settings = list(self._find_settings())
        self._faults_made: set[tuple[str, str]] = set()
        """A fault in the very place where two rows differ is the same in both, and validating it again is slow."""

    def rows(self, works: Callable[[JsonObject], bool] = lambda row: True) -> list[JsonObject]:
        """Valid arguments that hold every setting between them. A row that the tool turns down would hide faults."""
        rows: list[JsonObject] = []
        left = [setting for setting in self._settings if not setting.holds_in(self._space.plain)]
        while left:
            row = self._row_of([[setting] for setting in left])
            if not works(row):
                row = self._row_that_works(left, works)
            rows.append(row)
            left = [setting for setting in left[1:] if not setting.holds_in(row)]
        return rows

    def faults_in(self, rows: list[JsonObject]) -> Iterator[Example]:
        """Each site's faults in each row, unless making room for the site removes all the row's new settings."""
        left = [setting for setting in self._settings if not setting.holds_in(self._space.plain)]
        for number, row in enumerate(rows):
            new = [setting for setting in left if setting.holds_in(row)]
            left = [setting for setting in left if not setting.holds_in(row)]
            for site in self._sites:
                base = grafted(self._space, site, row, self._kept)
                if base is not None and (base is row or any(setting.holds_in(base) for setting in new)):
                    yield from self._varied(site._replace(base=base), number)

    def valid_pairs(self) -> Iterator[JsonObject]:
        """Valid arguments in which every two settings meet."""
        of_two_places = (pair for pair in combinations(self._settings, 2) if pair[0].site.path != pair[1].site.path)
        possible = ([one, other] for one, other in of_two_places if not one.excludes(other))
        left = list(islice(possible, _MAX_VALID_PAIRS))
        while left:
            row = self._row_of(left)
            left = [pair for pair in left[1:] if not all(setting.holds_in(row) for setting in pair)]
            yield row

    def _within_the_limit(self, sites: list[Site]) -> list[Site]:
        """The outermost are kept."""
        by_depth = sorted(range(len(sites)), key=lambda index: len(sites[index].path))
        for index in by_depth[_MAX_SITES:]:
            self.not_tried[constraint_name(sites[index].path, "in pairs")] = _TOO_MANY_SITES
        return [sites[index] for index in sorted(by_depth[:_MAX_SITES])]

    def _find_settings(self) -> Iterator[_Setting]:
        required = {(*site.path, name) for site in self._sites for name in site.shape.keywords.get("required", ())}
        for site in self._sites:
            is_optional = bool(site.path) and isinstance(site.path[-1], str) and site.path not in required
            if has_few_values(site.shape):
                values = edge_values(site.shape)
                if len(values) > _MAX_VALUES_OF_AN_ENUM:
                    self.not_tried[constraint_name(site.path, "every value in pairs")] = _TOO_MANY_VALUES
                yield from (_Setting(site, value) for value in values[:_MAX_VALUES_OF_AN_ENUM])
            elif is_optional or (site.path and len(site.alternatives) > 1):
                yield _Setting(site, _PRESENT)
            if is_optional and site.shape is site.alternatives[0]:
                yield _Setting(site, MISSING)

    def _row_of(self, groups: list[list[_Setting]]) -> JsonObject:
        """A row that holds as many of the groups as go together. Earlier groups are preferred."""
        row = self._space.plain
        held: dict[KeyPath, _Setting] = {}
        absent: list[_Setting] = []
        for group in groups:
            if any(held.get(setting.site.path, setting) is not setting for setting in group):
                continue
            rivals = held.values() if any(setting.value is MISSING for setting in group) else absent
            if any(setting.excludes(other) for setting in group for other in rivals):
                continue
            if (changed := self._with(group, row, [*held.values(), *group])) is not None:
                row = changed
                held |= {setting.site.path: setting for setting in group}
                absent = [setting for setting in held.values() if setting.value is MISSING]
        return row

    def _row_that_works(self, settings: list[_Setting], works: Callable[[JsonObject], bool]) -> JsonObject:
        """Adds one setting at a time. The first may need another argument beside it, as a card needs its number."""
        first, *others = settings
        companions = [setting for setting in self._settings if setting.site.path != first.site.path]
        optionals = [setting for setting in companions if setting.value is _PRESENT]
        starts = [[first], [first, *optionals], *([first, setting] for setting in companions[:20])]
        for held in starts:
            row = self._row_of([[setting] for setting in held])
            if works(row):
                break
        else:
            return self._row_of([[first]])
        held = [setting for setting in held if setting.holds_in(row)]
        for setting in others:
            changed = self._with([setting], row, [*held, setting])
            if changed is not None and works(changed):
                row, held = changed, [*held, setting]
        return row

    def _with(self, settings: list[_Setting], row: JsonObject, must_hold: list[_Setting]) -> JsonObject | None:
        missing = [setting for setting in settings if not setting.holds_in(row)]
        for setting in missing:
            path = setting.site.path
            with_room = grafted(self._space, setting.site, row, self._kept)
            if with_room is None:
                return None
            if setting.value is MISSING:
                rest = {key: item for key, item in value_at(with_room, path[:-1]).items() if key != path[-1]}
                row = put(with_room, path[:-1], rest)
            else:
                row = with_room if setting.value is _PRESENT else put(with_room, path, setting.value)
        is_sound = not missing or (all(each.holds_in(row) for each in must_hold) and self._space.is_valid(row))
        return row if is_sound else None

    def _varied(self, site: Site, row_number: int) -> Iterator[Example]:
        """The faults of a site, and the valid values that most often crash a tool."""
        in_every_way = row_number < _ROWS_WITH_EVERY_FAULT
        for mutation in site.mutations():
            values, path = mutation.replacements, site.path + mutation.inner_path
            if values and not in_every_way:
                values = [values[row_number % len(values)]]
            constraint = constraint_name(path, mutation.description)
            for value in values:
                arguments = put(site.base, site.path, value)
                text = as_text(arguments)
                if (text, constraint) not in self._faults_made and not self._space.is_valid(arguments):
                    self._faults_made.add((text, constraint))
                    yield Example("invalid", text, site.base, path, mutation.keyword, constraint, needs_shrinking=True)
        if not in_every_way:
            return
        if site.shape.type in ("integer", "number"):
            yield next(not_finite(site.base, site.path))
        for value in edge_values(site.shape) if site.path else ():
            if site.shape.type in ("integer", "number") or value in ("", []):
                arguments = put(site.base, site.path, value)
                if self._space.is_valid(arguments):
                    yield valid_example(arguments, site.path)


def has_few_values(shape: Shape) -> bool:
    return "enum" in shape.keywords or shape.type == "boolean"


def settings_in(example: Example, space: InputSpace) -> list[str]:
    """Beside its fault, where a shrunk example differs from `space.plain` in a setting, such as 'cabin is "first"'."""
    arguments, described = parse(example.text), {}
    for site in space.sites if example.kind == "invalid" else ():
        value, usual = value_at(arguments, site.path), value_at(space.plain, site.path)
        if site.path[: len(example.path)] == example.path[: len(site.path)] or value is MISSING:
            continue
        if has_few_values(site.shape) and not equal(value, usual):
            described[site.path] = f"{format_path(site.path)} is {show(value, 60)}"
        elif usual is MISSING and value_at(space.plain, site.path[:-1]) is not MISSING:
            described[site.path] = f"{format_path(site.path)} is given"
    return list(described.values())


def _repeats_an_item(site: Site, space: InputSpace) -> bool:
    """Whether it is in a later item of an array whose items are all alike."""
    first = first_items(site.path)
    return first != site.path and any(other.path == first and other.shape is site.shape for other in space.sites)
