"""The three ways a run can go wrong, kept apart everywhere."""

PASSED = 0
AGENT_WRONG = 1
MISUSED = 2
PROVIDER_FAILED = 3


class UsageError(Exception):
    """Raised when the harness was misused or cannot read its input. The message names the file, place and cause."""


class ProviderError(Exception):
    """Raised when the provider or the machine failed, so that nothing is known about the agent."""


class OutOfQuota(ProviderError):
    """The account has no credit left, so every further request would fail too."""

    is_out_of_quota = True


SIMULATED_USER, JUDGE = "simulated user", "judge"


class AssistingModelFailed(ProviderError):
    """The simulated user or the judge failed, so the run says nothing about the agent."""

    def __init__(self, role: str, cause: str, *, is_out_of_quota: bool = False) -> None:
        super().__init__(f"the {role} failed: {cause}")
        self.is_out_of_quota = is_out_of_quota
