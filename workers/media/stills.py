"""Posters and contact sheets, made from captured JPEGs with no need to decode the clip."""

import io
from bisect import bisect_right

from PIL import Image, ImageDraw, ImageFont

SHEET_TILES = 12
TILE_SIDE = 320
GAP, CAPTION = 8, 20
# By then most pages have finished appearing, and few jobs have left them.
POSTER_SECONDS = 1
# A flat JPEG has over 60 pixels to a byte, so a much larger one need not be decoded to tell.
FLAT_PIXELS_A_BYTE = 30


class Samples:
    """A bounded, evenly thinned choice of a clip's pictures, always with the first and the last."""

    def __init__(self, fps: int) -> None:
        self._fps = fps
        self._kept: list[tuple[int, bytes]] = []
        self._spacing = 1
        self.poster = b""

    def offer(self, frame: int, jpeg: bytes) -> None:
        if frame <= POSTER_SECONDS * self._fps:
            self.poster = jpeg
        self._kept.append((frame, jpeg))
        self._thin()
        while len(self._kept) > 2 * SHEET_TILES:
            self._spacing *= 2
            self._thin()

    def _thin(self) -> None:
        """Of the pictures within one stretch of the clip, the last stays."""
        stretches = {-(-frame // self._spacing): (frame, jpeg) for frame, jpeg in self._kept}
        self._kept = list(stretches.values())

    def sheet(self) -> bytes:
        chosen = self._kept
        if len(chosen) > SHEET_TILES:
            frames = [frame for frame, _ in chosen]
            times = (frames[-1] * index / (SHEET_TILES - 1) for index in range(SHEET_TILES))
            chosen = [chosen[index] for index in sorted({bisect_right(frames, time) - 1 for time in times})]
        tiles = [_thumbnail(jpeg, TILE_SIDE) for _, jpeg in chosen]
        width = max(tile.width for tile in tiles) + GAP
        height = max(tile.height for tile in tiles) + CAPTION + GAP
        columns = min(len(tiles), 4 if width > height else 6)
        sheet = Image.new("RGB", (columns * width + GAP, -(-len(tiles) // columns) * height + GAP), "#202226")
        draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
        for index, ((frame, _), tile) in enumerate(zip(chosen, tiles, strict=True)):
            x, y = GAP + index % columns * width, GAP + index // columns * height
            sheet.paste(tile, (x, y))
            draw.text((x, y + tile.height + 3), f"{frame / self._fps:.2f} s", "#d8dade", font)
        file = io.BytesIO()
        sheet.save(file, "JPEG", quality=85)
        return file.getvalue()


def flat_shade(jpeg: bytes) -> int | None:
    """The brightness (0 to 255) of a picture that is all one colour, else None."""
    with Image.open(io.BytesIO(jpeg)) as image:
        if len(jpeg) > 2000 + image.width * image.height / FLAT_PIXELS_A_BYTE:
            return None
        image.draft("L", (image.width // 8, image.height // 8))
        shades = [shade for shade, count in enumerate(image.convert("L").histogram()) if count]
    return shades[0] if shades[-1] - shades[0] <= 1 else None


def image_size(data: bytes) -> tuple[int, int]:
    with Image.open(io.BytesIO(data)) as image:
        return image.size


def _thumbnail(jpeg: bytes, side: int) -> Image.Image:
    image = Image.open(io.BytesIO(jpeg))
    image.thumbnail((side, side), reducing_gap=1)
    return image
