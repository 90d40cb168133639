"""Each kind of file shows a clock: a marked corner, and the frame's number in binary."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from grounding import limits
from grounding.errors import GroundingError
from grounding.features.steps import similar_runs
from grounding.media import hdr, isolation, playable, scrubbing, video
from tests.support import DOGS, write_video


def picture(tick):
    pixels = np.full((64, 96, 3), 120, np.uint8)
    pixels[32:] = np.repeat([30 + 190 * (tick >> bit & 1) for bit in range(6)], 16)[:, None]
    pixels[:24, :24] = (255, 0, 0)
    return pixels


FRAMES = [picture(tick) for tick in range(40)]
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


def with_sound(path, codec="aac", picture=True):
    with av.open(str(path), "w") as output:
        sound = output.add_stream(codec, rate=48000, layout="mono")
        if picture:
            stream = output.add_stream("h264", rate=10)
            stream.width, stream.height = 96, 64
            output.mux(
                [p for f in FRAMES for p in stream.encode(av.VideoFrame.from_ndarray(f, format="rgb24"))]
                + stream.encode()
            )
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(192000, dtype=np.float32) / 20)[None], "fltp", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        output.mux(sound.encode(tone) + sound.encode())
    return path


def saved(**how):
    return lambda path: write_video(path, FRAMES, **how)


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
)


def assert_shows(frames, ticks):
    frames = list(frames)
    assert [sum(2**bit for bit in range(6) if frame[48, 16 * bit + 8, 1] > 125) for frame in frames] == ticks
    assert all(frame.shape == (64, 96, 3) and frame[8, 8, 0] > 200 > 60 > frame[8, 8, 1] for frame in frames)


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

    def tag(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = curve, 9

    stripes = np.tile(np.repeat(np.round(255 * np.array(signals)), 32, axis=0), (64, 1, 1)).astype(np.uint8)
    path, copy = write_video(tmp_path / "hdr.mp4", [stripes] * 3, options={"crf": "5"}, tune=tag), tmp_path / "copy.mp4"
    list(playable.write_transcoded(path, copy))
    [(_, exported)] = scrubbing.frames_within(path, (0, 0.1), (96, 64))
    for frame in (*video.frames_at(path, [0], (96, 64)), *video.frames_at(copy, [0], (96, 64)), exported):
        assert frame[32, 16::32].astype(int) == pytest.approx(
            np.array([(108,) * 3, (238,) * 3, (168, 112, 72)]), abs=10
        )


def test_a_file_that_is_written_again_is_read_again(tmp_path):
    durations_s = [video.probe(write_video(tmp_path / "a.mp4", FRAMES[:count])).duration_s for count in (10, 30)]
    assert durations_s == pytest.approx([1, 3])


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


def test_runs_of_similar_steps_do_not_cross_a_cut():
    thumbnails = np.array([0.1, 0.13, 0.16, 0.8, 0.83, 0.3, 0.33, 0.36])[:, None]
    assert similar_runs(thumbnails, 3) == [range(3), range(3, 5), range(5, 8)]
    assert len(similar_runs(thumbnails, 8)) == 8
    assert len(similar_runs(np.zeros((8, 1)), 8)) == 3
