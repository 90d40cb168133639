"""Each kind of file gives the same picture on the same clock."""

from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from grounding.core import limits
from grounding.core.errors import GroundingError
from grounding.media import hdr, isolation, playable, scrubbing, video
from tests.media.clock import FRAMES, assert_shows
from tests.support import DOGS, write_video

SPARSE = [0, 5, 6, 7, 17, 18, 33, 37, 38, 39]


def turned(degrees):
    frames = [np.rot90(frame, -degrees // 90) for frame in FRAMES]
    return lambda path: write_video(path, frames, tune=lambda stream: stream.set_display_rotation(degrees))


def mirrored(degrees):
    frames = [np.rot90(frame[:, ::-1], -degrees // 90) for frame in FRAMES]
    return lambda path: write_video(path, frames, tune=lambda stream: stream.set_display_rotation(degrees, hflip=True))


def anamorphic(path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    return write_video(path, [frame[:, ::2] for frame in FRAMES], tune=widen)


def with_sound(path, codec="aac", picture=True, frames=FRAMES):
    with av.open(str(path), "w") as output:
        sound = output.add_stream(codec, rate=48000, layout="mono")
        if picture:
            stream = output.add_stream("h264", rate=10)
            stream.width, stream.height = 96, 64
            output.mux(
                [p for f in frames for p in stream.encode(av.VideoFrame.from_ndarray(f, format="rgb24"))]
                + stream.encode()
            )
        tone = av.AudioFrame.from_ndarray(
            np.sin(np.arange(4800 * len(frames), dtype=np.float32) / 20)[None], "fltp", "mono"
        )
        tone.sample_rate, tone.pts = 48000, 0
        output.mux(sound.encode(tone) + sound.encode())
    return path


def saved(**how):
    return lambda path: write_video(path, FRAMES, **how)


def joined(second_starts_at=0, first=None, **how):
    """Two recordings, each with its own clock, end to end."""

    def make(path):
        parts = [write_video(path, FRAMES[:15], **{**how, **(first or {})}).read_bytes()]
        parts.append(write_video(path, FRAMES[15:], ticks=range(second_starts_at, second_starts_at + 25), **how))
        path.write_bytes(parts[0] + path.read_bytes())
        return path

    return make


def after_a_preview(frames, scale, codec="h264", preview_codec="mjpeg"):
    def make(path):
        with av.open(str(path), "w") as output:
            preview, main = output.add_stream(preview_codec, rate=10), output.add_stream(codec, rate=10)
            preview.pix_fmt = "yuvj420p" if preview_codec == "mjpeg" else "yuv420p"
            (preview.width, preview.height), (main.width, main.height) = (int(96 * scale), int(64 * scale)), (96, 64)
            for stream, shown in ((preview, [FRAMES[9]] * frames), (main, FRAMES)):
                for tick, pixels in enumerate(shown):
                    frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
                    frame.pts, frame.time_base = tick, Fraction(1, 10)
                    output.mux(stream.encode(frame))
                output.mux(stream.encode())
        return path

    return make


def animated(path):
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(path, save_all=True, append_images=rest, duration=100, quality=95)
    return path


def tagged(**tags):
    return lambda stream: [setattr(stream.codec_context, name, value) for name, value in tags.items()]


MPEG2 = {"codec": "mpeg2video", "options": {"qmin": "1", "qmax": "1", "bf": "2"}}
REFRESH = "intra-refresh=1:keyint=8:scenecut=0:log-level=none"
KINDS = {
    "plain.mp4": saved(),
    "closed-groups.mp4": saved(options={"g": "6"}),
    "open-groups.mp4": saved(options={"g": "6", "x264-params": "open-gop=1"}),
    "Vidéo d'été 動画 (1) [final] 100%.MP4": saved(container=("mp4", None)),
    "phone-90.mov": turned(90),
    "phone-180.mov": turned(180),
    "phone-270.mov": turned(270),
    **{f"selfie-{degrees}.mov": mirrored(degrees) for degrees in (0, 90, 180, 270)},
    "variable-rate.mp4": lambda path: write_video(path, [FRAMES[t] for t in SPARSE], ticks=SPARSE, options={"bf": "0"}),
    "recording.webm": saved(codec="libvpx", container=("webm", {"live": "1"})),
    "vp9-recording.webm": saved(codec="libvpx-vp9", container=("webm", {"live": "1"})),
    "h264-recording.mkv": saved(options={"bf": "0"}),
    "hevc-10bit.mov": saved(codec="libx265", pixels="yuv420p10le", options={"x265-params": "log-level=none:keyint=8"}),
    "av1.mp4": saved(codec="libsvtav1"),
    "mpeg4.avi": saved(codec="mpeg4", options={"bf": "2", "qmin": "1", "qmax": "1"}),
    "h264.avi": saved(),
    "late-clock.ts": saved(ticks=range(6000, 6040)),
    "fragmented.mp4": saved(container=("mp4", {"movflags": "frag_keyframe+empty_moov"})),
    "anamorphic.mp4": anamorphic,
    "full-chroma.mkv": saved(pixels="yuv444p"),
    "sound-first.mp4": with_sound,
    "opus.mkv": lambda path: with_sound(path, "libopus"),
    "restarts.ts": joined(),
    "restarts-with-b-frames.ts": joined(first={"options": {"bf": "0"}}),
    "restarts.mpg": joined(**MPEG2),
    "restarts.vob": joined(**MPEG2),
    "jumps.ts": joined(72_000),
    "jumps.mpg": joined(300, **MPEG2),
    "intra-refresh.mp4": saved(options={"x264-params": REFRESH, "bf": "0"}),
    "intra-refresh.mkv": saved(options={"x264-params": REFRESH, "bf": "0"}),
    "large-still-first.mp4": after_a_preview(1, 2),
    "short-preview-first.mp4": after_a_preview(8, 2, preview_codec="h264"),
    "small-preview-first.mp4": after_a_preview(40, 0.5, preview_codec="h264"),
    "preview-first.mkv": after_a_preview(1, 2),
    "preview-first.wmv": after_a_preview(1, 2, "wmv2"),
    "animated.webp": animated,
    "animated.avif": animated,
    **{f"matrix-{tag}.mp4": saved(tune=tagged(colorspace=tag)) for tag in (8, 10, 14)},
}
NEED_TRANSCODING = (
    "fragmented",
    "selfie",
    "recording.webm",
    "mpeg4",
    "h264.avi",
    "late",
    "anamorphic",
    "full",
    "opus",
    *("restarts", "jumps", "intra", "preview", "animated", "matrix"),
)


@pytest.mark.parametrize("name", KINDS)
def test_the_same_picture_on_the_same_clock(tmp_path, name):
    path, times_s = KINDS[name](tmp_path / name), [0, 0.55, 1.75, 1.75, 3.35, 3.95]
    info = video.probe(path)
    assert (info.size, info.duration_s) == ((96, 64), pytest.approx(4, abs=0.11))
    assert_shows(video.frames_at(path, times_s, info.size), [0, 5, 17, 17, 33, 39])

    copies = [tmp_path / "transcoded.mp4"]
    list(playable.write_transcoded(path, copies[0]))
    with av.open(str(copies[0])) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.pix_fmt) == ("h264", "yuv420p")
    if playable.can_be_repackaged(path):
        copies.append(tmp_path / "repackaged.mp4")
        list(playable.write_repackaged(path, copies[1]))
    assert len(copies) == (1 if name.startswith(NEED_TRANSCODING) else 2)
    for copy in copies:
        with av.open(str(copy)) as container:
            assert container.duration / av.time_base == pytest.approx(4, abs=0.11)
            assert container.streams.video[0].codec_context.codec_tag in ("avc1", "hvc1", "vp09", "av01")
            assert len(container.streams.audio) == (name in ("sound-first.mp4", "opus.mkv"))
        assert_shows(video.frames_at(copy, [1.75], video.probe(copy).size), [17])
    for source in (path, *copies):
        span = isolation.stream(scrubbing.frames_within, source, (1.75, 1.9), info.size)
        assert_shows((frame for _, frame in span), [17, 18])


@pytest.mark.parametrize(
    ("curve", "signals"),
    [
        (hdr.HLG, [(0.38,) * 3, (0.75,) * 3, (0.539, 0.403, 0.254)]),
        (hdr.PQ, [(0.38,) * 3, (0.58,) * 3, (0.451, 0.396, 0.318)]),
    ],
)
def test_hdr_comes_out_in_ordinary_colours(tmp_path, curve, signals):
    """An 18% grey card and white at BT.2408's signal levels, and a brown."""
    tag = tagged(color_trc=curve, color_primaries=9, colorspace=6)
    stripes = np.tile(np.repeat(np.round(255 * np.array(signals)), 32, axis=0), (64, 1, 1)).astype(np.uint8)
    path, copy = write_video(tmp_path / "hdr.mp4", [stripes] * 3, options={"crf": "5"}, tune=tag), tmp_path / "copy.mp4"
    list(playable.write_transcoded(path, copy))
    [(_, exported)] = scrubbing.frames_within(path, (0, 0.1), (96, 64))
    for frame in (*video.frames_at(path, [0], (96, 64)), *video.frames_at(copy, [0], (96, 64)), exported):
        assert frame[32, 16::32].astype(int) == pytest.approx(
            np.array([(108,) * 3, (238,) * 3, (168, 112, 72)]), abs=10
        )


def test_the_sound_of_joined_parts_follows_their_picture(tmp_path):
    path = tmp_path / "a.ts"
    path.write_bytes(b"".join(with_sound(path, frames=part).read_bytes() for part in (FRAMES[:20], FRAMES[20:])))
    times_s = [time_s for time_s, _ in playable._sound_within(path, 2.5, 3.5)]
    assert times_s == sorted(times_s)
    assert (times_s[0], times_s[-1]) == pytest.approx((2.5, 3.5), abs=0.05)


@pytest.mark.parametrize(
    ("name", "flags"),
    [("a.mp4", "frag_keyframe+empty_moov"), ("a.mp4", "frag_keyframe"), ("a.mkv", None), ("a.ts", None)],
)
def test_a_recording_that_was_cut_off_plays_as_far_as_it_got(tmp_path, name, flags):
    how = {"options": {"g": "5", "crf": "1"}, "container": ("mp4", {"movflags": flags}) if flags else None}
    whole = write_video(tmp_path / name, FRAMES, **how).read_bytes()
    for length in range(len(whole) * 3 // 4, len(whole), 41):
        (path := tmp_path / f"{length}-{name}").write_bytes(whole[:length])
        info = video.probe(path)
        assert 2 < info.duration_s <= 4.01
        early, _ = video.frames_at(path, [1.75, info.duration_s], info.size)
        assert_shows([early], [17])


@pytest.mark.parametrize(
    ("size", "matrix", "tag"),
    [((1280, 720), "ITU709", 2), ((720, 1280), "ITU709", 2), ((640, 480), "ITU601", 2), ((1280, 720), "ITU601", 6)],
)
def test_colours_with_no_tag_are_read_as_players_read_them(tmp_path, size, matrix, tag):
    green, path, copy = (40, 190, 60), tmp_path / "a.mp4", tmp_path / "copy.mp4"
    frame = av.VideoFrame.from_image(Image.new("RGB", size, green)).reformat(format="yuv420p", dst_colorspace=matrix)
    frame.colorspace = tag
    with av.open(str(path), "w") as output:
        stream = output.add_stream("h264", rate=10, width=size[0], height=size[1])
        stream.codec_context.colorspace = tag
        output.mux(stream.encode(frame) + stream.encode())
    list(playable.write_transcoded(path, copy))
    [(_, exported)] = isolation.stream(scrubbing.frames_within, path, (0, 0.1), (64, 64))
    for pixels in (*video.frames_at(path, [0], (64, 64)), *video.frames_at(copy, [0], (64, 64)), exported):
        assert pixels[9, 9].tolist() == pytest.approx(green, abs=7)  # the other matrix is off by over 20


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("name", ["a.apng", "a.gif", "a.webp", "a.avif", "a.webm", "a.mov"])
def test_a_sticker_stands_out_from_its_backdrop(tmp_path, name, level):
    frames, path, copy = (
        np.full((3, 64, 64, 4), (level, level, level, 0), np.uint8),
        tmp_path / name,
        tmp_path / "c.mp4",
    )
    frames[1, 16:48, 16:48, 3] = frames[2, 8:48, 8:48, 3] = 255
    if name in ("a.webm", "a.mov"):
        codec, pixels = ("libvpx-vp9", "yuva420p") if name == "a.webm" else ("qtrle", "argb")
        write_video(path, frames, codec=codec, pixels=pixels)
    else:
        first, *rest = map(Image.fromarray, frames)
        first.save(path, save_all=True, append_images=rest, duration=100, disposal=2 if name == "a.gif" else 0)
    assert not playable.can_be_repackaged(path)
    list(playable.write_transcoded(path, copy))
    for source in (path, copy):
        [shown] = video.frames_at(source, [0.15], (64, 64))
        assert shown[[32, 2], 32, 1].tolist() == pytest.approx([level, 255 - level], abs=10)


def test_a_file_that_is_written_again_is_read_again(tmp_path):
    durations_s = [video.probe(write_video(tmp_path / "a.mp4", FRAMES[:count])).duration_s for count in (10, 30)]
    assert durations_s == pytest.approx([1, 3])


@pytest.mark.parametrize("layers", [1, 3])
def test_skipping_hevc_frames_changes_none_that_is_wanted(tmp_path, layers):
    texture = np.random.default_rng(0).integers(0, 255, (16, 40, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    options = {"x265-params": "log-level=none:bframes=3:b-adapt=0" + ":temporal-layers=3" * (layers > 1)}
    path = write_video(tmp_path / "a.mp4", [texture[:, n : n + 64] for n in range(40)], codec="hevc", options=options)
    every = list(video.frames_at(path, [n / 10 for n in range(40)], (64, 64)))
    assert np.array_equal(list(video.frames_at(path, [n / 10 for n in range(1, 40, 7)], (64, 64))), every[1::7])


def test_gif(tmp_path):
    first, *rest = (Image.fromarray(FRAMES[tick]) for tick in (0, 10, 30))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[1000, 2000, 1000])
    assert video.probe(tmp_path / "a.gif").duration_s == pytest.approx(4)
    assert_shows(video.frames_at(tmp_path / "a.gif", [0.5, 2.9, 3.1], (96, 64)), [0, 10, 30])


def cut_short(path, **how):
    noise = list(np.random.default_rng(0).integers(0, 255, (20, 64, 96, 3), np.uint8))
    path.write_bytes(write_video(path, noise, **how).read_bytes()[:20000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("<html>404</html>"), "web page"),
        (lambda path: path.write_text("ffconcat version 1.0\nfile other.mp4\n"), "not a video"),
        (lambda path: path.write_bytes(DOGS.read_bytes()), "photo, not a clip"),
        (lambda path: pillow_heif.from_pillow(Image.open(DOGS).reduce(8)).save(path), "photo, not a clip"),
        (lambda path: Image.fromarray(FRAMES[0]).save(path, "AVIF"), "photo, not a clip"),
        (lambda path: Image.fromarray(FRAMES[0]).save(path, "WEBP"), "photo, not a clip"),
        (lambda path: with_sound(path, picture=False), "no picture"),
        (cut_short, "cut short"),
        (lambda path: cut_short(path, container=("mp4", {"movflags": "faststart"})), "cut short"),
        (
            lambda path: write_video(
                path, FRAMES[:2], 1, codec="libvpx", ticks=[0, 4000], container=("webm", {"live": "1"})
            ),
            "61 minutes",
        ),
    ],
)
def test_refusals_name_the_cause(tmp_path, make, cause):
    write_video(tmp_path / "other.mp4", FRAMES)
    make(tmp_path / "a.mp4")
    with pytest.raises(GroundingError, match=cause):
        video.probe(tmp_path / "a.mp4")


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_VIDEO_FRAMES", "MAX_VIDEO_PIXELS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 30)
    with pytest.raises(GroundingError, match=r"limit|more than"):
        video.probe(write_video(tmp_path / "a.mp4", FRAMES))
