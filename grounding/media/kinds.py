"""Whether an upload is a clip or a photo, for a page that takes both in one place."""

from contextlib import suppress
from pathlib import Path

import pillow_heif
from PIL import Image

from grounding.core.errors import GroundingError
from grounding.media import container, photo
from grounding.media.checks import check_file

ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")  # in other formats, several pictures are pages or previews


def is_photo(path: Path) -> bool:
    """By its content. Meant for `isolation.call`, as `read_photo` is."""
    check_file(path)
    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None
    with suppress(OSError, SyntaxError, ValueError), Image.open(path, formats=photo.FORMATS) as image:
        return not (image.format in ANIMATED and getattr(image, "is_animated", False))
    try:
        with container.opened(path):
            return container.is_branded_a_photo(path)
    except GroundingError as error:
        suffix = path.suffix.lower()
        if str(error) == container.PHOTO or suffix[1:] in photo.RAW_SUFFIXES:
            return True
        if str(error) != container.UNKNOWN:
            raise
    if Image.registered_extensions().get(suffix) in photo.FORMATS:
        raise GroundingError("The photo is damaged or cut short. Copy or download it again.")
    raise GroundingError("This is neither a clip nor a photo in a known format, such as MP4, MOV, JPEG, PNG or HEIC.")
