"""Write YAML that people can read and edit, and that every reader takes for the same values."""

import re
from typing import Any

import yaml
from yaml.emitter import ScalarAnalysis

from harness.base.jsonvalues import Json
from harness.base.text import show

_TAG = "tag:yaml.org,2002:"
_LOOKS_LIKE_A_NUMBER = re.compile(r"[-+]?\.?\d[\d._]*(?:[eE][-+]?\d+)?")
_OTHER_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")
_LONGEST_ON_ONE_LINE = 80


class _ReadableDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def analyze_scalar(self, scalar: str) -> ScalarAnalysis:
        """PyYAML would give up a block for a tab or for a space at the end of a line, though both are read back."""
        analysis: ScalarAnalysis = super().analyze_scalar(scalar)
        if scalar[:1].strip() and scalar.replace("\n", "").replace("\t", "").isprintable():
            analysis.allow_block = True
        return analysis

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def yaml_text(value: Json) -> str:
    return yaml.dump(value, Dumper=_ReadableDumper, allow_unicode=True, sort_keys=False, width=120)


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    text = text.encode(errors="backslashreplace").decode()  # half a surrogate pair cannot be read back
    style = None
    if _OTHER_LINE_BREAKS.search(text) or _LOOKS_LIKE_A_NUMBER.fullmatch(text):
        style = '"'
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar(_TAG + "str", text, style)


def _float(dumper: yaml.SafeDumper, number: float) -> yaml.Node:
    """The harness reads an exponent of three digits as text. In quotes, the number is written with the tag !!float."""
    node = dumper.represent_float(number)
    if number and not 1e-99 < abs(number) < 1e99:
        node.style = "'"
    return node


def _table(dumper: yaml.SafeDumper, table: dict[str, Json]) -> yaml.Node:
    """The arguments of a call stand on one line where they fit."""
    node = dumper.represent_dict(table)
    for (key, item), (_, item_node) in zip(table.items(), node.value, strict=True):
        if key in ("arguments", "args", "consent", "tags") and len(show(item)) <= _LONGEST_ON_ONE_LINE:
            item_node.flow_style = True
    return node


_ReadableDumper.add_representer(str, _text)
_ReadableDumper.add_representer(float, _float)
_ReadableDumper.add_representer(dict, _table)
