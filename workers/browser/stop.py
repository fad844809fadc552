"""Why a job ends early."""

from farm.model.recording import ErrorCode


class StopError(Exception):
    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class StepError(StopError):
    def __init__(self, message: str) -> None:
        super().__init__("step_failed", message)


class NeedsLiveError(StopError):
    """Stepping this page would not be true. The message says why."""

    def __init__(self, reason: str) -> None:
        super().__init__("needs_live_clock", reason)
