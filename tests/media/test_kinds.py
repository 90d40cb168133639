import numpy as np
import pytest
from PIL import Image

from grounding.core.errors import GroundingError
from grounding.media import isolation, kinds
from tests.support import CLIP, DOGS

PICTURES = [Image.fromarray(np.full((32, 32, 3), level, np.uint8)) for level in (0, 200)]


@pytest.mark.parametrize(
    ("name", "frames", "is_photo"),
    [
        ("a.gif", 1, True),
        ("a.gif", 2, False),
        ("a.webp", 2, False),
        ("a.png", 2, False),
        ("a.tiff", 2, True),
        ("a.avif", 1, True),
    ],
)
def test_an_animation_is_a_clip(tmp_path, name, frames, is_photo):
    PICTURES[0].save(tmp_path / name, save_all=True, append_images=PICTURES[1:frames])
    assert isolation.call(kinds.is_photo, tmp_path / name) == is_photo


def test_the_content_decides_and_not_the_name(tmp_path):
    for source, name in ((DOGS, "a.mp4"), (CLIP, "a.jpg")):
        (tmp_path / name).write_bytes(source.read_bytes())
        assert isolation.call(kinds.is_photo, tmp_path / name) == (source == DOGS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"%PDF-1.4", "neither"),
        ("a.jpg", b"\0" * 99, "photo is damaged"),
        ("a.mp4", b"\0\0\0\x18ftypisom" + b"?" * 99, "video is damaged"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GroundingError, match=cause):
        isolation.call(kinds.is_photo, tmp_path / name)
