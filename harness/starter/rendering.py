"""Fill in a file of the folder `templates`."""

import json
from pathlib import Path
from string import Template
from typing import Any

_TEMPLATES = Path(__file__).parent / "templates"


def render(template: str, **values: str) -> str:
    return Template((_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")).substitute(values)


def literal(value: Any) -> str:
    """JSON, which YAML reads as the same value, and Python too if it is a string."""
    return json.dumps(value, ensure_ascii=False)
