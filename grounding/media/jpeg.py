"""JPEG files with no end marker, as phones write them when they append a panorama's or a motion photo's data."""

import re

from PIL import Image

MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # the other pairs are part of the compressed pixels
SCAN, BETWEEN_SCANS = 0xDA, (0xC4, 0xDB, 0xDD)  # tables and the restart interval
END = b"\xff\xd9"
UNWRITTEN = 128  # what the decoder fills in where the data has run out


def closed_after_its_pixels(data: bytes) -> bytes:
    """The file up to the end of its last scan, and an end marker. Raises OSError if the finest scan is missing."""
    at, last_scan = 2, b""
    while found := MARKER.search(data, at):
        kind = data[found.end() - 1]
        if last_scan and kind not in (SCAN, *BETWEEN_SCANS):
            break
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        last_scan = data[found.end() : at] if kind == SCAN else last_scan
    if len(last_scan) < 2 or last_scan[-2] != 63 or last_scan[-1] & 15:  # the last coefficient, to its last bit
        raise OSError("cut short")
    return data[: found.start() if found else None] + END


def reaches_its_corner(image: Image.Image) -> bool:
    corner = image.crop((image.width - 1, image.height - 1, *image.size)).tobytes()
    return any(abs(level - UNWRITTEN) > (image.mode == "CMYK") for level in corner[:3])
