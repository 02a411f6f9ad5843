"""Rules about audit logs and callbacks: each by itself, and against what the model was told."""

from harness.checks.catalog.rule import Rule
from harness.checks.findings import Cause

RULES = {
    "record-shape": Rule("error", Cause.LOG, "write the field, or map your own name for it with `fields`"),
    "no-final-record": Rule("error", Cause.LOG, "record the end of every call, also when it raises or is cancelled"),
    "duplicate-final-record": Rule("error", Cause.LOG, "record a call's end once, after the last retry"),
    "illegal-transition": Rule(
        "error", Cause.LOG, "states move from pending to running, then to success, failed, timeout or canceled"
    ),
    "split-trace": Rule("error", Cause.LOG, "make one trace id when the user's request arrives, and pass it down"),
    "unrecorded-call": Rule("error", Cause.LOG, "record every call under the model's call id, refused ones too"),
    "unasked-call": Rule("error", Cause.LOG, "record the model's own call id; or find out who else ran the tool"),
    "record-mismatch": Rule("error", Cause.LOG, "build the result, the callback and the log record from one receipt"),
}
