"""A photo file to upright 8-bit sRGB pixels, as a viewer shows it."""

import io
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from grounding import limits
from grounding.errors import GroundingError
from grounding.media.checks import check_file

WORKING_SIDE = 1536  # twice the detector's input, so that crops of small boxes stay sharp
HALVED_PAST_PIXELS = 70_000_000  # converting colours makes several copies, which would take gigabytes
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "JPEG2000", "PPM")
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # [height, width, 3], perhaps smaller than the photo
    size: tuple[int, int]  # width and height of the upright, full-size photo


def read_photo(path: Path, longest_side: int = WORKING_SIDE) -> Picture:
    """Meant for `isolation.call`: it changes Pillow's process-wide settings."""
    check_file(path)
    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # replaced by the limit below
    try:
        with Image.open(path, formats=FORMATS) as stored:
            width, height = stored.size
            if width * height > limits.MAX_PHOTO_PIXELS:
                raise GroundingError(
                    f"The photo has {width * height / 1e6:.0f} megapixels, and the limit is "
                    f"{limits.MAX_PHOTO_PIXELS / 1e6:.0f}. Use a smaller copy."
                )
            stored.draft(None, (longest_side, longest_side))
            drafted = stored.size != (width, height)
            if drafted and stored.getexif().get(ExifTags.Base.Orientation) in SIDEWAYS_ORIENTATIONS:
                width, height = height, width
            ImageOps.exif_transpose(stored, in_place=True)
            size = (width, height) if drafted else stored.size
            image = _to_srgb(_halved(stored) if stored.width * stored.height > HALVED_PAST_PIXELS else stored)
            image.thumbnail((longest_side, longest_side), Image.Resampling.BICUBIC)
            return Picture(np.array(image), size)
    except UnidentifiedImageError:
        raise GroundingError(
            "This is not a photo in a known format (JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP or GIF). "
            "If it is a video, use it as a clip."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise GroundingError("The photo is damaged or cut short. Copy or download it again.") from None


def _halved(image: Image.Image) -> Image.Image:
    """Closes the original. Only the nearest pixel can be taken in every mode, and without another copy."""
    with closing(image):
        return image.resize((-(-image.width // 2), -(-image.height // 2)), Image.Resampling.NEAREST)


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to white
        levels = np.nan_to_num(np.asarray(image, dtype=np.float32)).clip(min=0)
        white = next((top for top in (1, 255, 4095, 65535) if levels.max() <= top), levels.max())
        image = Image.fromarray((levels * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        foreground, image = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        image.paste(foreground, mask=foreground)
    if profile and image.mode in ("RGB", "CMYK"):
        with suppress(ImageCms.PyCMSError):  # viewers ignore a broken profile too
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")
