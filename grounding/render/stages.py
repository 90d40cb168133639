"""The stage of a figure: the photo, or a frame above the filmstrip and its timeline."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import SubFigure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter
from PIL import Image, ImageOps

from grounding.core.extents import Extent, spread_times
from grounding.render import heat, palette, pictures, wording
from grounding.results.answers import Answer, RegionResult
from grounding.results.explanations import Explanation

SCORE_COLOURS = LinearSegmentedColormap.from_list("score", [palette.NO_MATCH, palette.MATCH])
STRIP_FRAMES = 8


class Stage:
    """`axes` is the photo in its pixels, or the clip's seconds against a scale of 0 to 1."""

    def __init__(self, figure: SubFigure, answer: Answer, frame_s: float | None = None) -> None:
        self.answer, self.frame = answer, None
        if isinstance(answer, RegionResult):
            self.axes = self.frame = show(figure.add_subplot(), pictures.photo(answer), answer.size)
            return
        heights = [3.2] * (frame_s is not None) + [0.7, 1.4]
        rows = figure.subplots(len(heights), height_ratios=heights)
        shape = figure.bbox.width / STRIP_FRAMES / (0.8 * figure.bbox.height * heights[-2] / sum(heights))
        frames = pictures.frames(answer, spread_times((0, answer.duration), STRIP_FRAMES), 320)
        cells = [ImageOps.fit(Image.fromarray(frame), (round(160 * shape), 160)) for frame in frames]
        rows[-2].imshow(np.hstack([np.asarray(cell) for cell in cells]), aspect="auto")
        rows[-2].axis("off")
        self.axes = rows[-1]
        self.axes.set(xlim=(0, answer.duration), ylim=(0, 1.05), yticks=(0, 0.5, 1), ylabel="score")
        self.axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: wording.clock(seconds)))
        self.axes.spines[["top", "right"]].set_visible(False)
        for start, end in answer.cut or ():
            self.axes.axvspan(start, end, facecolor="none", edgecolor="grey", hatch="////", linewidth=0)
        if frame_s is not None:
            [pixels] = pictures.frames(answer, [frame_s], 800)
            self.frame = show(rows[0], pixels, pixels.shape[1::-1])
            self.frame.set_title(f"the frame at {wording.clock(frame_s)}", fontsize=9)

    def mark(self, extent: Extent, colour: object, score: float, width: float = 1.5, dashed: bool = False) -> None:
        style = {"color": colour, "linewidth": width, "linestyle": "--" if dashed else "-"}
        if len(extent) == 2:
            self.axes.plot(extent, [score, score], solid_capstyle="butt", **style)  # type: ignore[arg-type]
        else:
            outline(self.axes, extent, **style)

    def scores(self, explanation: Explanation) -> None:
        for proposal in reversed(explanation.proposals):
            self.mark(proposal.extent, SCORE_COLOURS(proposal.score**0.5), proposal.score, 0.6 + 1.6 * proposal.score)

    def answers(self, answer: Answer | None = None, colour: str = palette.MATCH) -> None:
        """The matches; or the proposal that is explained, if that is another. A guess is dashed, and says so."""
        answer = answer or self.answer
        shown: list[tuple[Extent, float]] = [(each.extent, each.score) for each in answer.matches or answer.best[:1]]
        is_guess, label = not answer.found, "guess" if not answer.found else "answer"
        if (why := answer.explanation) and why.proposal:
            chosen = why.proposals[why.proposal]
            is_guess = chosen.extent not in [match.extent for match in answer.matches]
            shown, label = [(chosen.extent, chosen.score)], wording.name_of(chosen.extent, why.proposal)
        for number, (extent, score) in enumerate(shown):
            self.mark(extent, colour, score, 1.2 if number else 3, dashed=is_guess)
            if len(extent) == 2:
                self.axes.axvspan(extent[0], extent[1], color=colour, alpha=0.12, linewidth=0)
            elif not number:
                tag(self.axes, extent, f"{label}, {score:.2f}", colour)

    def heat(self, explanation: Explanation) -> None:
        if explanation.heat and self.frame:
            extent = (*self.frame.get_xlim(), *self.frame.get_ylim())
            self.frame.imshow(heat.coloured(explanation.heat), extent=extent, interpolation="bicubic")
        if seconds := explanation.seconds:
            self.axes.imshow(heat.coloured([seconds]), extent=(0, len(seconds), -0.24, -0.04), aspect="auto")
            self.axes.set_ylim(-0.26, 1.05)


def show(axes: Axes, pixels: np.ndarray, size: Sequence[int]) -> Axes:
    axes.imshow(pixels, extent=(0, size[0], size[1], 0))
    axes.autoscale(False)
    axes.axis("off")
    return axes


def outline(axes: Axes, box: Extent, **style: object) -> None:
    axes.add_patch(Rectangle((box[0], box[1]), box[2] - box[0], box[3] - box[1], fill=False, **style))  # type: ignore[arg-type]


def tag(axes: Axes, box: Extent, text: str, colour: str) -> None:
    """Outside the box, and on the side where there is room."""
    at_top, at_right = box[1] < 0.07 * axes.get_ylim()[0], box[0] > 0.6 * axes.get_xlim()[1]
    place = {"ha": "right" if at_right else "left", "va": "top" if at_top else "bottom"}
    background = {"facecolor": colour, "linewidth": 0, "pad": 1.5}
    label = axes.text(box[2 * at_right], box[1 + 2 * at_top], text, place, size=8, bbox=background, parse_math=False)
    label.set_in_layout(False)
