"""A video file to upright frames at true times. Headers can lie, so the packets themselves are counted."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from PIL import Image

from grounding import limits
from grounding.errors import GroundingError
from grounding.files import once_per_version
from grounding.media.checks import check_file
from grounding.media.display import Display

# Playlists (HLS, concat) are left out on purpose: they would make FFmpeg open other files.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,gif,apng,mxf,dv,h264,hevc,mp3,wav,flac,aac"
INDEXED = ("mov", "matroska")  # their key frame marks can be trusted, so unwanted packets can be skipped
UNTIMED = ("avi", "h264", "hevc", "mpeg", "mpegvideo")  # they do not say when every frame is shown


@dataclass(frozen=True)
class VideoInfo:
    duration_s: float
    size: tuple[int, int]  # width and height as a player shows them


@dataclass(frozen=True)
class FrameIndex:
    """When each frame is shown. Ticks are in the stream's time base, ascending."""

    ticks: list[int]
    key_ticks: list[int]
    times_s: list[float]  # from the first frame
    duration_s: float
    timed: bool
    hidden_frames: bool  # some packets are never shown, as after trimming on a phone
    open_groups: bool  # some are shown before the key frame that they follow

    def shown_at(self, time_s: float) -> int:
        return max(0, bisect_right(self.times_s, time_s + 1e-4) - 1)


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(str(path.resolve()), container_options=options, metadata_errors="ignore") as container:
            streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
            if not streams:
                raise GroundingError("The file has sound but no picture. Use a video.")
            stream = streams[0]
            if stream.codec_context is None:
                raise GroundingError("The video's codec is not supported. Save it again as H.264 in MP4.")
            _check_pixels(stream.codec_context.width, stream.codec_context.height)
            stream.codec_context.options = {"max_pixels": str(2 * limits.MAX_VIDEO_PIXELS)}
            stream.thread_type = "AUTO"
            yield container, stream
    except av.FFmpegError:
        raise _why_unreadable(path) from None


def format_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def probe(path: Path) -> VideoInfo:
    check_file(path)
    index = index_frames(path)
    with opened(path) as (container, stream):
        frame = first_frame(path, container, stream)
        _check_pixels(frame.width, frame.height)
        aspect = stream.sample_aspect_ratio or 1
        return VideoInfo(index.duration_s, Display(frame).turned((max(1, round(frame.width * aspect)), frame.height)))


def first_frame(path: Path, container: InputContainer, stream: VideoStream) -> av.VideoFrame:
    for frame in _decode(container.demux(stream), stream):
        return frame
    raise _why_unreadable(path)


@once_per_version(2)  # an hour's packets take seconds to read
def index_frames(path: Path) -> FrameIndex:
    """Reads every packet's time without decoding, and stops as soon as a limit is passed."""
    with opened(path) as (container, stream):
        assert stream.time_base
        tick_s, timed = float(stream.time_base), format_of(container) not in UNTIMED
        usual_ticks = max(1, round(1 / tick_s / float(stream.guessed_rate or 25)))
        lengths: dict[int, int] = {}
        key_ticks: list[int] = []
        tick, cut_short, hidden_frames, open_groups = -usual_ticks, False, False, False
        for packet in container.demux(stream):
            if not packet.size:
                continue
            stamp = packet.pts if timed else packet.dts
            tick = tick + usual_ticks if stamp is None else stamp
            cut_short = packet.is_corrupt
            if packet.is_keyframe:
                key_ticks.append(tick)
            if key_ticks and tick >= key_ticks[0] and not packet.is_discard:
                lengths[tick] = packet.duration or usual_ticks
                _check_length(len(lengths), (tick - next(iter(lengths))) * tick_s)
                open_groups = open_groups or tick < key_ticks[-1]
            else:
                hidden_frames = True
        if not lengths or (cut_short and format_of(container) == "mov"):
            raise _why_unreadable(path)
    ticks = sorted(lengths)
    duration_s = (ticks[-1] + lengths[ticks[-1]] - ticks[0]) * tick_s
    _check_length(len(ticks), duration_s)
    times_s = [(tick - ticks[0]) * tick_s for tick in ticks]
    return FrameIndex(ticks, sorted(key_ticks), times_s, duration_s, timed, hidden_frames, open_groups)


def frames_at(path: Path, times_s: Sequence[float], size: tuple[int, int]) -> Iterator[np.ndarray]:
    """The frame on screen at each of the ascending times, upright and scaled to `size`: [height, width, 3]."""
    index = index_frames(path)
    wanted = [index.shown_at(time_s) for time_s in times_s]
    with opened(path) as (container, stream):
        packets = container.demux(stream)
        if format_of(container) in INDEXED:
            frames = _decode_only({index.ticks[n] for n in wanted}, index, packets, stream)
        else:
            frames = _decode(packets, stream)
        numbered = _number(frames, index)
        reached, frame, display = -1, None, None
        for number in wanted:
            while reached < number and (following := next(numbered, None)):
                reached, frame = following
            if frame is None or index.times_s[number] - index.times_s[reached] > 2:
                raise GroundingError(f"The video is damaged at {index.times_s[number]:.0f} s. Save or copy it again.")
            display = display or Display(frame)
            yield display.rgb(frame, size)


def every_frame(path: Path, index: FrameIndex) -> Iterator[tuple[float, av.VideoFrame]]:
    """Each frame with its time, as stored: not yet upright."""
    with opened(path) as (container, stream):
        for number, frame in _number(_decode(container.demux(stream), stream), index):
            yield index.times_s[number], frame


def _number(frames: Iterator[av.VideoFrame], index: FrameIndex) -> Iterator[tuple[int, av.VideoFrame]]:
    for position, frame in zip(count(), frames):
        number = bisect_right(index.ticks, frame.pts) - 1 if index.timed and frame.pts is not None else position
        if 0 <= number < len(index.ticks):
            yield number, frame


def _decode(packets: Iterator[av.Packet], stream: VideoStream) -> Iterator[av.VideoFrame]:
    for packet in packets:
        with suppress(av.InvalidDataError):  # players skip a bad packet too
            yield from stream.decode(packet)


def _decode_only(
    ticks: set[int], index: FrameIndex, packets: Iterator[av.Packet], stream: VideoStream
) -> Iterator[av.VideoFrame]:
    """Decodes the wanted frames and those that they depend on."""
    key_ticks = set(index.key_ticks)
    key_of = {tick: index.key_ticks[bisect_right(index.key_ticks, tick) - 1] for tick in ticks}
    needed_keys = set(key_of.values())
    pending, decoding = sorted(ticks, reverse=True), False
    passed: set[int] = set()  # packets come in the order of decoding, not of showing
    last_key = index.key_ticks[0]

    def is_needed(packet: av.Packet) -> bool:
        nonlocal decoding, last_key
        if packet.pts in key_ticks:
            last_key = packet.pts
            decoding = decoding or last_key in needed_keys
        needed = decoding
        if packet.pts in ticks:
            passed.add(packet.pts)
            while pending and pending[-1] in passed:
                pending.pop()
            decoding = bool(pending) and key_of[pending[-1]] <= last_key
        return needed

    def skipping_unwanted(run: Iterator[av.Packet]) -> Iterator[av.Packet]:
        for packet in run:
            if stream.codec_context.name == "h264":  # other codecs do refer to the frames that this drops
                stream.codec_context.skip_frame = "DEFAULT" if packet.pts in ticks else "NONREF"
            yield packet

    for needed, run in groupby((packet for packet in packets if packet.size), is_needed):
        if needed:
            yield from _decode(skipping_unwanted(run), stream)
            yield from stream.decode(None)
            stream.codec_context.flush_buffers()


def _check_pixels(width: int, height: int) -> None:
    if width * height > limits.MAX_VIDEO_PIXELS:
        raise GroundingError(f"The video is {width} x {height} pixels, and the limit is 8K. Use a smaller copy.")


def _check_length(frames: int, duration_s: float) -> None:
    if duration_s > limits.MAX_DURATION_S:
        raise GroundingError(f"The clip is longer than the limit of {limits.MAX_DURATION_S // 60} minutes. Trim it.")
    if frames > limits.MAX_VIDEO_FRAMES:
        raise GroundingError(f"The clip has more than {limits.MAX_VIDEO_FRAMES:,} frames. Trim it.")


def _why_unreadable(path: Path) -> GroundingError:
    with path.open("rb") as file:
        head = file.read(12)
    with suppress(OSError, Image.DecompressionBombError), Image.open(path):
        head = b"photo"
    if head == b"photo" or head[8:] in (b"heic", b"heix", b"mif1", b"avif"):
        return GroundingError("This is a photo, not a clip. Use it as a photo.")
    if head[4:8] == b"ftyp" or head.startswith((b"\x1aE\xdf\xa3", b"RIFF")):
        return GroundingError("The video is damaged or cut short. Copy or download it again.")
    return GroundingError("This is not a video in a known format, such as MP4, MOV, WebM, MKV, AVI or GIF.")
