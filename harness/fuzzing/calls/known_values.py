"""The values in results and in calls that worked, and which parameters each may fit."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from harness.base.jsonvalues import Json, KeyPath, children, format_path
from harness.base.words import words_of

_ID_WORDS = frozenset(words_of("id uuid guid key code number no num ref reference sku token handle slug 号"))
_LABEL_WORDS = frozenset(words_of("name username login email title label"))
_ENVELOPE_WORDS = frozenset(words_of("data result output payload content text message item record value body"))
_TOKEN = re.compile(r"[A-Za-z0-9](?:[\w.@:-]*\w)?", re.ASCII)
_LOCATION = re.compile(r"[/\\~]|\.\.|\w+://|[A-Za-z]:[/\\]")
_MAX_LENGTH = 200
_MAX_ITEMS = 20
_MAX_DEPTH = 10
_MAX_TEXT = 4000
_CONTAINERS = (dict, list)

_place_of = lru_cache(maxsize=4096)(format_path)

SAME_NAME, SAME_SUBJECT, ANY_ID, ANY_TEXT = range(4)
"""How well a value fits a parameter, the best first."""


class ValueName(NamedTuple):
    """What a value is called."""

    words: tuple[str, ...]
    """Those of its key, in the singular."""
    subject: frozenset[str]
    """What it is about: "order" for `order_id`, for `order.id`, and for the `id` that `create_order` returns."""
    is_id: bool


class NamedValue(NamedTuple):
    name: ValueName
    value: Json
    place: str
    """Where it stands in its result, such as "order.id". The third word of a text is "message#2"."""


@lru_cache(maxsize=4096)
def name_at(tool: str, path: KeyPath) -> ValueName:
    keys = [_singular_words(key) for key in path if isinstance(key, str)]
    words = keys[-1] if keys else ()
    subjects = (frozenset(each) - _ID_WORDS - _ENVELOPE_WORDS for each in reversed(keys))
    subject = next(filter(None, subjects), frozenset(_singular_words(tool)))
    return ValueName(words, subject, is_id=bool(words) and words[-1] in _ID_WORDS)


def fit(parameter: ValueName, value: ValueName) -> int | None:
    """SAME_NAME to ANY_TEXT, or None."""
    shares_subject = bool(parameter.subject & value.subject)
    if parameter.words == value.words and shares_subject:
        return SAME_NAME
    if not (value.is_id or _LABEL_WORDS.intersection(value.words[-1:])):
        return None
    if shares_subject:
        return SAME_SUBJECT
    return ANY_ID if parameter.is_id and value.is_id else ANY_TEXT


def scalars_in(value: Json, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Json]]:
    if not isinstance(value, _CONTAINERS):
        yield path, value
        return
    for key, child in children(value):
        yield from scalars_in(child, (*path, key))


def values_in_arguments(tool: str, arguments: Json) -> Iterator[NamedValue]:
    for path, value in scalars_in(arguments):
        if _is_usable(value):
            yield NamedValue(name_at(tool, path), value, _place_of(path))


def values_in_result(tool: str, value: Json, path: KeyPath = ()) -> Iterator[NamedValue]:
    """Also the ids in a sentence, and the keys of a table of records."""
    name, place = name_at(tool, path), _place_of(path)
    if isinstance(value, _CONTAINERS) and len(path) < _MAX_DEPTH:
        items = children(value)
        for index, (key, child) in enumerate(items[:_MAX_ITEMS] if isinstance(value, list) else items[:200]):
            if isinstance(key, str) and _is_usable(key) and _is_key_of_a_record(key, value):
                yield NamedValue(name._replace(is_id=True), key, f"{place}#{index}")
            yield from values_in_result(tool, child, (*path, key))
    elif isinstance(value, str) and " " in value:
        yield from _ids_in_text(value, name_at(tool, ()), place)
    if _is_usable(value):
        stands_alone = _ENVELOPE_WORDS.issuperset(name.words) or isinstance(path[-1], int)
        is_id = name.is_id or stands_alone or (isinstance(value, str) and _looks_like_an_id(value))
        yield NamedValue(ValueName(name.words, name.subject, is_id and " " not in str(value)), value, place)


def in_the_type_of(model: Json, value: Json) -> Json:
    """One tool's 7 is another's "7"."""
    if isinstance(model, str) and type(value) is int:
        return str(value)
    if type(model) is int and isinstance(value, str) and re.fullmatch(r"[0-9]{1,18}", value):
        return int(value)
    return value


def unknown_like(value: str | int) -> str | int:
    """An id of the same form, which is unlikely to exist."""
    if isinstance(value, int):
        return value + 987_000
    if re.search("[0-9]", value):
        return value.translate(str.maketrans("0123456789", "7896543987"))
    return re.sub("[a-z]", "q", re.sub("[A-Z]", "Q", value))


class ValuePool:
    def __init__(self) -> None:
        self._values: dict[ValueName, dict[tuple[type, Json], None]] = {}
        self._last_seen: dict[tuple[type, Json], int] = {}
        self._added = 0

    def add(self, values: Iterable[NamedValue]) -> None:
        """Later values are preferred, and of those added together the first."""
        for name, value, _ in reversed(list(values)):
            self._added += 1
            self._values.setdefault(name, {})[type(value), value] = None
            self._last_seen[type(value), value] = self._added

    def with_also(self, values: Iterable[NamedValue]) -> "ValuePool":
        pool = ValuePool()
        pool._values = {name: dict(known) for name, known in self._values.items()}
        pool._last_seen, pool._added = dict(self._last_seen), self._added
        pool.add(values)
        return pool

    def fitting(self, parameter: ValueName, worst_fit: int, also: Collection[ValueName] = ()) -> list[Json]:
        """The best fit first. The names in `also` count as the parameter's own."""
        ranked = []
        for name, values in self._values.items():
            rank = SAME_NAME if name in also else fit(parameter, name)
            if rank is not None and rank <= worst_fit:
                ranked += [(rank, -self._last_seen[key], key) for key in values]
        ranked.sort(key=lambda entry: entry[:2])
        return [value for _, value in dict.fromkeys(key for _, _, key in ranked)]


@lru_cache(maxsize=4096)
def _singular_words(key: str) -> tuple[str, ...]:
    return tuple(re.sub("ies$", "y", word).removesuffix("s") for word in words_of(key[:_MAX_LENGTH]))


def _is_usable(value: Json) -> bool:
    """A path or a URL is never passed on, since it would lead out of the sandbox."""
    if isinstance(value, str):
        return 0 < len(value) <= _MAX_LENGTH and not _LOCATION.match(value)
    return type(value) in (int, float)


@lru_cache(maxsize=4096)
def _looks_like_an_id(text: str) -> bool:
    is_time_or_decimal = re.fullmatch(r"\d{4}-\d\d-\d\d.*|\d+[.:][\d:]+", text)
    return bool(re.search(r"\d|[a-zA-Z]-[a-f]{4}|_[a-f]{4}|^[A-Z]{5,8}$", text)) and not is_time_or_decimal


def _is_key_of_a_record(key: str, table: Json) -> bool:
    return _looks_like_an_id(key) or (len(table) > 1 and all(isinstance(row, dict) for row in table.values()))


def _ids_in_text(text: str, tool: ValueName, place: str) -> Iterator[NamedValue]:
    """Each is named by the two words before it, as in "Opened ticket T-17", and by its tool."""
    tokens = _TOKEN.findall(text[:_MAX_TEXT])
    for index, token in enumerate(tokens):
        if _looks_like_an_id(token):
            before = [word for word in tokens[max(index - 2, 0) : index] if not _looks_like_an_id(word)]
            words = _singular_words(" ".join(before))
            subject = (frozenset(words) - _ID_WORDS) | (frozenset() if token.isdigit() else tool.subject)
            yield NamedValue(ValueName(words, subject or tool.subject, is_id=True), token, f"{place}#{index}")
