"""What the model does differently in a new recording. Ids, times, streaming and the wire format do not count."""

from harness.model.cassettes.behaviour.comparison import compare_recordings, has_changed
from harness.model.cassettes.behaviour.wording import summary_lines

__all__ = ["compare_recordings", "has_changed", "summary_lines"]
