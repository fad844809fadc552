"""Decoding clips and stills, to look at what they show."""

import av
import numpy as np


def frames(path):
    """Yield (seconds, RGB array) for each stored frame."""
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield frame.time or 0.0, frame.to_ndarray(format="rgb24")


def frame_at(path, seconds):
    """What a player shows at that moment."""
    with av.open(str(path)) as container:
        shown = None
        for frame in container.decode(video=0):
            if shown is not None and frame.time > seconds + 1e-4:
                break
            shown = frame
        return shown.to_ndarray(format="rgb24")


def last_frame(path):
    return frame_at(path, float("inf"))


def duration(path):
    with av.open(str(path)) as container:
        return container.duration / av.time_base


def near(pixels, colour, tolerance=8):
    """Whether one pixel, or the mean of an area, is that colour."""
    return bool(np.abs(np.reshape(pixels, (-1, 3)).mean(axis=0) - colour).max() <= tolerance)


def videos(recording):
    return [media for media in recording.media if media.mime_type == "video/mp4"]


def clip(recording):
    """The path of a recording's only clip."""
    (video,) = videos(recording)
    return video.path


def still(recording, id):
    return last_frame(next(media.path for media in recording.media if media.id == id))


def outputs(recording):
    return [step.output for step in recording.steps if step.output is not None]
