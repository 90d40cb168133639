import numpy as np
import pillow_heif
import pytest
from PIL import Image

from grounding.errors import GroundingError
from grounding.media import isolation
from grounding.media.photo import read_photo
from tests.support import CLIP, DOGS

pillow_heif.register_heif_opener()
PHOTO = Image.open(DOGS).resize((200, 150))


def stored_turned(orientation, turn, image=PHOTO):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return lambda path: image.transpose(turn).save(path, exif=exif.tobytes(), quality=95)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("3.jpg", stored_turned(3, Image.ROTATE_180)),
        ("6.jpg", stored_turned(6, Image.ROTATE_90)),
        ("8.jpg", stored_turned(8, Image.ROTATE_270)),
        ("6.heic", stored_turned(6, Image.ROTATE_90)),
        ("6.tiff", lambda path: PHOTO.transpose(Image.ROTATE_90).save(path, tiffinfo={0x0112: 6})),
        ("cmyk.jpg", lambda path: PHOTO.convert("CMYK").save(path, quality=95)),
        ("alpha.png", lambda path: PHOTO.convert("RGBA").save(path)),
        ("palette.png", lambda path: PHOTO.quantize(256).save(path)),
        ("jpeg-named.png", lambda path: PHOTO.save(path, "JPEG", quality=95)),
        *((f"a.{suffix}", PHOTO.save) for suffix in ("avif", "webp", "bmp")),
    ],
)
def test_the_same_picture(tmp_path, name, save):
    save(tmp_path / name)
    picture = isolation.call(read_photo, tmp_path / name)
    assert picture.size == (200, 150)
    assert np.abs(picture.pixels - np.asarray(PHOTO, float)).mean() < 9


def test_a_large_sideways_photo_reports_its_full_upright_size(tmp_path):
    stored_turned(6, Image.ROTATE_90, PHOTO.resize((4400, 3300)))(tmp_path / "a.jpg")
    picture = isolation.call(read_photo, tmp_path / "a.jpg")
    assert (picture.size, picture.pixels.shape) == ((4400, 3300), (1152, 1536, 3))


def test_a_huge_photo_keeps_its_size_turn_and_transparency(tmp_path):
    huge, exif = Image.new("P", (8000, 9000)), Image.Exif()
    exif[0x0112] = 6
    huge.putpalette([0, 0, 0, 200, 0, 0])
    huge.paste(1, (0, 0, 8000, 4500))
    huge.save(tmp_path / "a.png", transparency=0, exif=exif, compress_level=1)
    picture = isolation.call(read_photo, tmp_path / "a.png")
    assert (picture.size, picture.pixels.shape) == ((9000, 8000), (1365, 1536, 3))
    assert picture.pixels[0, [760, 776]].tolist() == [[255, 255, 255], [200, 0, 0]]


def test_sixteen_bit_grey_is_not_white(tmp_path):
    grey = np.asarray(PHOTO.convert("L"))
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(isolation.call(read_photo, tmp_path / "a.png").pixels[..., 0], grey)


def test_transparency_shows_white(tmp_path):
    Image.new("RGBA", (4, 4)).save(tmp_path / "a.png")
    assert isolation.call(read_photo, tmp_path / "a.png").pixels.min() == 255


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: Image.new("1", (16000, 16000)).save(path), "256 megapixels"),
        (lambda path: path.write_bytes(DOGS.read_bytes()[:9000]), "cut short"),
        (lambda path: path.write_bytes(CLIP.read_bytes()), "use it as a clip"),
    ],
)
def test_refusals_name_the_cause(tmp_path, make, cause):
    make(tmp_path / "a.png")
    with pytest.raises(GroundingError, match=cause):
        isolation.call(read_photo, tmp_path / "a.png")
