"""A worker's time limits. They nest: step < recording < attempt < soft < hard < a pod's grace period."""

from farm.settings import Settings

# For launching a browser, encoding, comparing and uploading, on top of each recording.
FINISH_SECONDS = 60
# The deploy to compare with, a first take and a second.
MOST_RECORDINGS = 3
MARGIN_SECONDS = 15


def attempt_seconds(settings: Settings, recording_seconds: float, recordings: int) -> float:
    """After this a slot counts as stuck, and ends itself."""
    return recordings * (recording_seconds + FINISH_SECONDS) + settings.store_patience_seconds


def longest_attempt_seconds(settings: Settings) -> float:
    return attempt_seconds(settings, settings.max_job_seconds, MOST_RECORDINGS)


def soft_seconds(settings: Settings) -> float:
    return longest_attempt_seconds(settings) + MARGIN_SECONDS


def hard_seconds(settings: Settings) -> float:
    """Celery kills a slot that is too stuck even to end itself."""
    return soft_seconds(settings) + MARGIN_SECONDS


def session_ending_seconds(settings: Settings) -> float:
    """For encoding and storing a browser session's last take."""
    return attempt_seconds(settings, settings.take_seconds, 1)


def session_hard_seconds(settings: Settings) -> float:
    first_page = settings.max_job_seconds
    return first_page + settings.session_seconds + session_ending_seconds(settings) + MARGIN_SECONDS


def grace_seconds(settings: Settings) -> float:
    """The most that a worker needs after SIGTERM."""
    return hard_seconds(settings) + MARGIN_SECONDS
