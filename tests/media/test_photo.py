import io
import struct

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

from grounding.core.errors import GroundingError
from grounding.media import hdr, isolation
from grounding.media.photo import read_photo
from tests.support import CLIP, DOGS

pillow_heif.register_heif_opener()
PHOTO = Image.open(DOGS).resize((200, 150))
VIDEO = CLIP.read_bytes()[:9000]


def stored_turned(orientation, turn, image=PHOTO):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return lambda path: image.transpose(turn).save(path, exif=exif.tobytes(), quality=95)


def encoded(kind, image=PHOTO, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def with_trailer(kind, without_last=0, trailer=VIDEO, **options):
    data = encoded(kind, quality=95, **options)
    return lambda path: path.write_bytes(data[: len(data) - without_last] + trailer)


def mistyped_exif(path):
    """Turned, and with its resolution as text."""
    entries = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    PHOTO.transpose(Image.ROTATE_90).save(path, exif=exif, quality=95)


def with_comment(text, spoil=lambda data: data):
    info = PngImagePlugin.PngInfo()
    info.add_text("Comment", text, zip=len(text) > 99)
    return lambda path: path.write_bytes(spoil(encoded("PNG", pnginfo=info)))


def thumbnail_first(path):
    main = PHOTO.copy()
    main.encoderinfo = {"tiffinfo": {254: 0}}
    PHOTO.reduce(4).save(path, save_all=True, append_images=[main], tiffinfo={254: 1})


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("3.jpg", stored_turned(3, Image.ROTATE_180)),
        ("6.jpg", stored_turned(6, Image.ROTATE_90)),
        ("8.jpg", stored_turned(8, Image.ROTATE_270)),
        ("2.jpg", stored_turned(2, Image.FLIP_LEFT_RIGHT)),
        ("4.jpg", stored_turned(4, Image.FLIP_TOP_BOTTOM)),
        ("5.jpg", stored_turned(5, Image.TRANSPOSE)),
        ("7.jpg", stored_turned(7, Image.TRANSVERSE)),
        ("6.avif", stored_turned(6, Image.ROTATE_90)),
        *((f"mistyped-exif.{suffix}", mistyped_exif) for suffix in ("jpg", "png", "webp")),
        ("unreadable-exif.webp", lambda path: PHOTO.save(path, exif=b"Exif\0\0nonsense", quality=95)),
        ("huge-comment.png", with_comment("x" * 3_000_000)),
        ("edited-comment.png", with_comment("before", lambda data: data.replace(b"before", b"after!"))),
        *((f"trailer.{kind}", with_trailer(kind)) for kind in ("jpeg", "png", "webp", "avif")),
        ("no-end.jpg", with_trailer("jpeg", 2, b"")),
        ("trailer-and-no-end.jpg", with_trailer("jpeg", 2)),
        ("progressive-trailer-and-no-end.jpg", with_trailer("jpeg", 2, progressive=True)),
        ("thumbnail-first.tiff", thumbnail_first),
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


@pytest.mark.parametrize(
    ("halves", "backdrop"), [((), 255), ((0, 0), 255), ((255, 255), 0), ((250, 128), 0), ((0, 255), 128)]
)
def test_a_backdrop_hides_no_part_of_the_subject(tmp_path, halves, backdrop):
    image = Image.new("RGBA", (60, 60))
    for left, level in zip((10, 30), halves, strict=False):
        image.paste((level, level, level, 255), (left, 10, left + 20, 50))
    image.save(tmp_path / "a.png")
    pixels = isolation.call(read_photo, tmp_path / "a.png").pixels
    assert pixels[30, [0, 20, 40], 0].tolist() == [backdrop, *(halves or (255, 255))]


def hdr_signal(curve):
    """The photo in BT.2100, with its white at 203 nits: 0..1."""
    srgb = np.asarray(PHOTO) / 255
    light = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    nits = 203 * light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]).T
    if curve == hdr.PQ:
        power = (nits / 10_000) ** 0.1593
        return ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438
    scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000 + 1e-9)[..., None] ** (-1 / 6)
    return np.where(scene < 1 / 12, (3 * scene) ** 0.5, 0.1788 * np.log(np.abs(12 * scene - 0.2847)) + 0.5599)


@pytest.mark.parametrize("curve", hdr.CURVES)
@pytest.mark.parametrize("name", ["a.avif", "a.heic"])
def test_an_hdr_photo_has_the_tones_of_an_ordinary_one(tmp_path, name, curve):
    deep = (hdr_signal(curve) * 65535).astype(np.uint16)
    if name == "a.heic":
        tags = {"color_primaries": 9, "transfer_characteristics": curve, "matrix_coefficients": 9}
        pillow_heif.from_bytes("RGB;16", PHOTO.size, deep.tobytes()).save(tmp_path / name, quality=95, **tags)
    else:
        with av.open(str(tmp_path / name), "w") as output:
            stream = output.add_stream("libsvtav1", options={"crf": "5"}, width=200, height=150, pix_fmt="yuv420p10le")
            stream.codec_context.color_trc, stream.codec_context.color_primaries = curve, 9
            output.mux(stream.encode(av.VideoFrame.from_ndarray(deep, "rgb48le")) + stream.encode())
    greys = Image.fromarray(isolation.call(read_photo, tmp_path / name).pixels).convert("L")
    assert np.percentile(greys, [1, 50, 99]) == pytest.approx(np.percentile(PHOTO.convert("L"), [1, 50, 99]), abs=5)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("renamed-dng.jpg", encoded("TIFF", tiffinfo={50706: b"\1\4\0\0"})),
        ("renamed-nef.tif", encoded("TIFF", tiffinfo={254: 1})),
        ("a.CR2", encoded("TIFF")),
        ("a.raf", b"FUJIFILMCCD-RAW "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_raw_photo_is_not_answered_on_its_thumbnail(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GroundingError, match="RAW"):
        isolation.call(read_photo, tmp_path / name)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: Image.new("1", (16000, 16000)).save(path), "256 megapixels"),
        (lambda path: path.write_bytes(DOGS.read_bytes()[:9000]), "cut short"),
        (with_trailer("jpeg", 500, b""), "cut short"),
        (with_trailer("jpeg", 12_000, b"", progressive=True), "cut short"),
        (lambda path: path.write_bytes(CLIP.read_bytes()), "use it as a clip"),
    ],
)
def test_refusals_name_the_cause(tmp_path, make, cause):
    make(tmp_path / "a.png")
    with pytest.raises(GroundingError, match=cause):
        isolation.call(read_photo, tmp_path / "a.png")
