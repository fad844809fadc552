"""Whether this installation of PyAV can encode clips."""

import av

from farm.errors import UnavailableError


def describe_encoder() -> str:
    if "libx264" not in av.codecs_available:
        raise UnavailableError(
            "This PyAV has no libx264. Its wheel does: pip install --force-reinstall --only-binary av av"
        )
    return f"libx264 in PyAV {av.__version__}"
