from pathlib import Path

from grounding import limits
from grounding.errors import GroundingError


def check_file(path: Path) -> None:
    """Refuses what no decoder need look at."""
    if not path.is_file():
        raise GroundingError(f"There is no file called {path}.")
    size = path.stat().st_size
    if size == 0:
        raise GroundingError("The file is empty. Copy or download it again.")
    if size > limits.MAX_FILE_BYTES:
        raise GroundingError(f"The file is over the limit of {limits.MAX_FILE_BYTES / 1e9:g} GB. Use a smaller copy.")
    with path.open("rb") as file:
        if file.read(64).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise GroundingError("This is a web page saved under another name. Download the file itself.")
