"""How large a generated value may be, and which of those limits kept a valid schema from getting one."""

from harness.base.text import show
from harness.fuzzing.inputs.patterns import texts_matching
from harness.fuzzing.inputs.scalars import MAX_LENGTH
from harness.fuzzing.inputs.shapes import Shape
from harness.fuzzing.inputs.values import MAX_ITEMS, MAX_VALUES, edge_values, simplest_value, size_of

MAX_DEPTH = 64
MAX_MADE_UP_NAMES = 100
_LIMITS = {
    "array": ("minItems", MAX_ITEMS),
    "string": ("minLength", MAX_LENGTH),
    "object": ("minProperties", MAX_MADE_UP_NAMES),
}


def limit_reached(shapes: list[Shape], depth: int = 0) -> str | None:
    """Why a place has no value, if that is the fuzzer's fault and not the schema's."""
    if depth > MAX_DEPTH:
        return f"it is nested more than {MAX_DEPTH} levels deep, which is the fuzzer's limit"
    for shape in shapes:
        if edge_values(shape):
            continue
        needed = [shape.at(name) for name in shape.keywords.get("required", ())] + shape.items[:1]
        reasons = [_own_limit(shape), *(limit_reached(inner, depth + 1) for inner in needed)]
        if reason := next(filter(None, reasons), None):
            return reason
    return None


def _own_limit(shape: Shape) -> str | None:
    keywords = shape.keywords
    keyword, limit = _LIMITS.get(shape.type, ("", 0))
    if keywords.get(keyword, 0) > limit:
        return f"its {keyword} of {keywords[keyword]:,} is above the fuzzer's limit of {limit:,}"
    if shape.items and keywords.get("minItems", 0) * size_of(simplest_value(shape.items[-1])) > MAX_VALUES:
        return f"an array of it holds more than {MAX_VALUES:,} values, which is the fuzzer's limit"
    if shape.type == "string" and "pattern" in keywords and not texts_matching(keywords["pattern"]):
        return f"the fuzzer found no text for the pattern {show(keywords['pattern'], 60)}; give it `examples`"
    return None
