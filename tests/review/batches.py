"""Batches to report on, and real clips and stills for them."""

import av
import numpy as np

from farm.model.recording import Media
from farm.model.result import BatchResult, JobResult
from farm.model.verdict import Comparison
from workers.media.encode import Chapter, Encoder

WIDTH, HEIGHT = 320, 180
GREY = (200, 200, 200)


def job(name, verdict=None, state="succeeded", comparison=None, **fields):
    return JobResult(
        **{"id": f"id-{name}", "url": f"https://shop.example/{name}", **fields},
        name=name,
        state=state,
        verdict=verdict,
        comparison=comparison and Comparison(**{"reason": f"{name} differs.", **comparison}),
    )


def batch(*jobs, **fields):
    return BatchResult(**{"batch": "b1", "suite": "shop", "state": "finished", **fields}, jobs=list(jobs))


def every_outcome():
    return batch(
        job("about", "same"),
        job("plain"),
        job("blog", "new"),
        job("waiting", state="queued"),
        job("stopped", state="cancelled"),
        job("news", "flaky", comparison={"suggested_masks": ["#ticker"]}),
        job("pricing", "changed", comparison={"group": "alone"}),
        job("home", "changed", comparison={"group": "header"}),
        job("lost", state="failed", error={"code": "worker_lost", "message": "The worker went away."}),
        job("cart", "broken", state="failed", comparison={"reason": "Step 2 failed."}),
        job("docs", "changed", comparison={"group": "header"}, device="iPhone 15"),
        missing=["/careers"],
        warnings=["The baseline is from another browser."],
    )


def picture(number=0, square=None):
    """Grey, with a number in binary along the top and perhaps a coloured square in the middle."""
    pixels = np.full((HEIGHT, WIDTH, 3), GREY, np.uint8)
    for bit in range(8):
        pixels[:32, bit * 40 : bit * 40 + 40] = 255 * (number >> bit & 1)
    if square:
        pixels[72:108, 128:192] = square
    return pixels


def number_in(pixels):
    height, width, _ = pixels.shape
    return sum(int(pixels[height // 10, width * (2 * bit + 1) // 16, 1] > 127) << bit for bit in range(8))


def clip(path, pictures, fps=30, take=1, tab=1, at=0):
    """`pictures` maps frame numbers to what is shown from then on, so the clip has gaps as real ones do."""
    path.parent.mkdir(parents=True, exist_ok=True)
    encoder = Encoder(path, (WIDTH, HEIGHT), fps)
    for number, pixels in pictures.items():
        encoder.write(number, av.VideoFrame.from_ndarray(pixels, "rgb24"))
    encoder.finish(max(pictures) + 1, [Chapter(0, "Load")])
    fields = {"take": take, "tab": tab, "fps": fps, "duration_seconds": (max(pictures) + 1) / fps}
    return _media(path, "video", f"clip-{take}-{tab}", "video/mp4", at_seconds=at, **fields)


def checkpoint(path, name, pixels):
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "rgb24"
    path.write_bytes(bytes(codec.encode(av.VideoFrame.from_ndarray(pixels, "rgb24"))[0]))
    return _media(path, "checkpoint", f"checkpoint-{name}", "image/png", name=name)


def _media(path, kind, id, mime_type, **fields):
    return Media(
        kind=kind,
        id=id,
        mime_type=mime_type,
        file_name=path.name,
        path=str(path),
        size_bytes=path.stat().st_size,
        sha256="",
        width=WIDTH,
        height=HEIGHT,
        **fields,
    )
