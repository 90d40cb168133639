"""Results as matplotlib figures, for export and for notebooks. They avoid pyplot, which is not thread-safe."""

import io
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from grounding.media import isolation, playable, video
from grounding.media.photo import read_photo
from grounding.render import overlays, palette
from grounding.results.answers import (
    GroundedObject,
    Moment,
    MomentResult,
    ObjectsResult,
    RegionResult,
    Result,
)
from grounding.results.explanations import Explanation, Proposal

SCORE_COLOURS = LinearSegmentedColormap.from_list("score", [palette.NO_MATCH, palette.MATCH])
SET_COLOURS = {"critical": palette.CRITICAL, "inessential": palette.INESSENTIAL, None: palette.NO_MATCH}
KIND_COLOURS = {"destructive": palette.CRITICAL, "robust": palette.INESSENTIAL}
STRIP_FRAMES = 8


def answer_png(result: Result, objects: ObjectsResult | None = None) -> bytes:
    file = io.BytesIO()
    answer_figure(result, objects).savefig(file, format="png", dpi=110)
    return file.getvalue()


def answer_figure(result: Result, objects: ObjectsResult | None = None) -> Figure:
    """The answer on its media, then the explanation if the result has one, then each object's weights."""
    objects = result if isinstance(result, ObjectsResult) else objects
    explanation = result.explanation if isinstance(result, MomentResult | RegionResult) else None
    things = objects.objects if objects else []
    heights = [4.5 if isinstance(result, RegionResult) else 2.8] + [2.6] * bool(explanation) + [1.7] * len(things)
    figure = Figure(figsize=(10, sum(heights) + 0.5), layout="constrained")
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights)
    rows = (grid[n] for n in range(len(heights)))
    guess = "" if getattr(result, "found", True) else "No match; best guess for: "
    figure.suptitle(textwrap.fill(guess + result.sentence, 100), parse_math=False)  # "$5 or $6" is not mathematics
    if isinstance(result, MomentResult):
        cells = next(rows).subgridspec(2, 1, height_ratios=(1, 2))
        _moments(figure.add_subplot(cells[0]), figure.add_subplot(cells[1]), result)
    elif isinstance(result, RegionResult):
        _regions(figure.add_subplot(next(rows)), result)
    elif objects and things:
        _object_frames(figure.add_subplot(next(rows)), objects)
    if explanation:
        cells = next(rows).subgridspec(1, 3)
        _explanation([figure.add_subplot(cells[n]) for n in range(3)], explanation)
    for thing in things:
        _weights(figure.add_subplot(next(rows)), thing)
    return figure


def _frames(result: Result, times_s: Sequence[float]) -> list[np.ndarray]:
    size = playable.even_size(isolation.call(video.probe, result.media).size, 400)
    return [np.array(frame) for frame in isolation.stream(video.frames_at, result.media, times_s, size)]


def _moments(strip: Axes, axes: Axes, result: MomentResult) -> None:
    frames = _frames(result, [(n + 0.5) * result.duration / STRIP_FRAMES for n in range(STRIP_FRAMES)])
    strip.imshow(np.hstack(frames), aspect="auto")
    strip.axis("off")
    windows: Sequence[Moment | Proposal] = result.explanation.proposals if result.explanation else result.moments
    for window in reversed(windows):
        axes.hlines(window.score, window.start or 0, window.end or 0, color=SCORE_COLOURS(window.score), linewidth=2.5)
    for match in result.matches or result.moments[:1]:
        axes.axvspan(match.start, match.end, color=palette.MATCH, alpha=0.15)
    axes.set(xlim=(0, result.duration), ylim=(0, 1.03), xlabel="seconds", ylabel="score")


def _regions(axes: Axes, result: RegionResult) -> None:
    axes.imshow(isolation.call(read_photo, result.media).pixels, extent=(0, result.size[0], result.size[1], 0))
    axes.axis("off")
    chosen = result.matches or result.regions[:1]
    for region in [*(other for other in result.regions if other not in chosen), *chosen]:
        x1, y1, x2, y2 = region.box
        colour, width = (palette.MATCH, 3) if region in chosen else (palette.NO_MATCH, 1)
        axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, color=colour, linewidth=width))
        axes.text(x1, y1, f"{region.score:.2f}", va="top", fontsize=8, backgroundcolor=colour)


def _object_frames(axes: Axes, result: ObjectsResult) -> None:
    every = [frame.time for frame in result.objects[0].frames]
    times_s = every[:: -(-len(every) // 4)]
    frames = _frames(result, times_s)
    for time_s, pixels in zip(times_s, frames, strict=True):
        for thing in result.objects:
            if box := overlays.box_at(thing.track, time_s):
                overlays.draw_box(pixels, box, result.size, thing.phrase)
    axes.imshow(np.hstack(frames))
    axes.axis("off")


def _explanation(axes: list[Axes], explanation: Explanation) -> None:
    shares, deletion, changes = axes
    proposals, curve, runs = explanation.proposals, explanation.deletion, explanation.counterfactuals
    shares.bar(
        range(len(proposals)), [p.contribution for p in proposals], color=[SET_COLOURS[p.set] for p in proposals]
    )
    shares.set(title="Contribution", xlabel="proposals, best score first")
    deletion.plot(curve.deleted, curve.by_contribution, color=palette.CRITICAL, label="by contribution")
    deletion.plot(curve.deleted, curve.at_random, "--", color=palette.NO_MATCH, label="at random")
    deletion.set(title="Deletion", xlabel="proposals blanked", ylabel="alignment")
    deletion.legend()
    labels, colours = [f"{run.level}, {run.kind}" for run in runs], [KIND_COLOURS[run.kind] for run in runs]
    changes.barh(
        ["original", *labels], [explanation.alignment, *(r.alignment for r in runs)], color=[palette.MATCH, *colours]
    )
    changes.invert_yaxis()
    changes.set(title="Counterfactuals", xlabel="alignment")


def _weights(axes: Axes, thing: GroundedObject) -> None:
    times_s = [frame.time for frame in thing.frames]
    axes.plot(times_s, [frame.similarity for frame in thing.frames], "--", color=palette.NO_MATCH, label="similarity")
    axes.plot(times_s, [frame.weight for frame in thing.frames], ":", color=palette.WEIGHT, label="weight")
    axes.plot(times_s, [frame.score for frame in thing.frames], color=palette.MATCH, label="product")
    present = [frame.time for frame in thing.frames if frame.present]
    axes.plot(present, [1.12] * len(present), "ks", markersize=4, label="present")
    axes.set_title(textwrap.shorten(thing.phrase, 100), parse_math=False, loc="left")
    axes.set(ylim=(-0.05, 1.2), xlabel="seconds")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
