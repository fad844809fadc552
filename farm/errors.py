"""The errors that users see. Each carries its exit code and a message that names the remedy."""


class FarmError(Exception):
    """Work was accepted and did not go well."""

    exit_code = 1


class InputError(FarmError):
    """What the user gave cannot be used. Nothing was queued."""

    exit_code = 2


class NotFoundError(InputError):
    """No batch, job or file has that id."""


class UnavailableError(FarmError):
    """Something that the farm needs is missing or unreachable."""

    exit_code = 3
