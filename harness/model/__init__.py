"""The harness as the model: scripted, replayed or recorded, with faults on request and an eye on the tools."""

from harness.model.model import Model
from harness.model.script import say, when

__all__ = ["Model", "say", "when"]
