"""The page's views as matplotlib figures, for export and for notebooks. They avoid pyplot, which is not thread-safe."""

import io
import textwrap
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure, SubFigure

from grounding.core.errors import GroundingError
from grounding.core.tasks import VIEWS, FigureFormat, View
from grounding.render import charts, palette, pictures, stages, wording
from grounding.render.stages import Stage
from grounding.results.answers import Answer, GroundedObject, ObjectsResult, Result
from grounding.results.explanations import Explanation
from grounding.results.sheets import Sheet

WIDTH, LINE_HEIGHT, LINE_CHARS = 11, 0.17, 150  # inches; and letters of a caption
STILLS = 12


class Row(NamedTuple):
    title: str
    caption: list[str]
    height: float = 0
    draw: Callable[[SubFigure], object] | None = None


def of_sheet(sheet: Sheet, views: Collection[View], file_format: FigureFormat) -> bytes:
    answer, why = sheet.answer, sheet.answer.explanation
    rows = [row for view in VIEWS if view in views for row in _rows(sheet, view)]
    if not rows:
        raise GroundingError("There is nothing to draw in that view yet.")
    read_as = " | ".join(wording.reading_parts(answer))
    caption = [_verdict(answer), *filter(None, [read_as and f"Read as: {read_as}.", wording.why(answer)])]
    settings = "; ".join(filter(None, [sheet.model and f"Model: {sheet.model}", wording.settings(why) if why else ""]))
    return _saved([Row(f"“{answer.sentence}”", caption), *rows, Row("", [settings])], file_format)


def of_result(result: Result, file_format: FigureFormat = "png") -> bytes:
    """All that the result holds."""
    if isinstance(result, ObjectsResult):
        return _saved([Row(f"“{result.sentence}”", []), *_frames(result)], file_format)
    assert isinstance(result, Answer)
    return of_sheet(Sheet(result), VIEWS, file_format)


def _saved(rows: list[Row], file_format: FigureFormat) -> bytes:
    texts = [
        (textwrap.wrap(row.title, 110), [line for text in row.caption for line in textwrap.wrap(text, LINE_CHARS)])
        for row in rows
    ]
    heights = [
        height
        for row, (title, caption) in zip(rows, texts, strict=True)
        for height in (LINE_HEIGHT * (1.3 * len(title) + len(caption) + 1), row.height or 0.01)
    ]
    figure, file = Figure(figsize=(WIDTH, sum(heights)), layout="constrained"), io.BytesIO()
    parts = figure.subfigures(len(heights), height_ratios=heights, hspace=0, squeeze=False).flatten()
    for row, (title, caption), words, drawing, height in zip(
        rows, texts, parts[::2], parts[1::2], heights[::2], strict=True
    ):
        top = 1 - LINE_HEIGHT * 0.6 / height
        words.text(0.01, top, "\n".join(title), va="top", size=11, weight="bold", parse_math=False)
        words.text(
            0.01, top - 1.3 * LINE_HEIGHT * len(title) / height, "\n".join(caption), va="top", size=9, parse_math=False
        )
        words.set_facecolor("none")
        if row.draw:
            row.draw(drawing)
    figure.savefig(file, format=file_format, dpi=150)
    return file.getvalue()


def _beside(figure: SubFigure, *widths: int) -> Iterator[SubFigure]:
    return figure.subfigures(1, len(widths), squeeze=False, width_ratios=widths).flat


def _verdict(answer: Answer) -> str:
    return "{}. {}".format(*wording.headline(answer))


def _rows(sheet: Sheet, view: View) -> Iterator[Row]:
    answer, why = sheet.answer, sheet.answer.explanation
    if view == "scores":
        caption = (
            "Every proposal that the model weighed. The greener and bolder it is, the better it fits the sentence."
        )
        yield Row("Scores", [caption], 3.6, partial(_scores, answer))
    if view == "grad-cam" and why and why.deletion:
        caption = (
            "Heat is what the answer's score drew on: the brighter, the more. Orange is the critical set, and dashed "
            "blue the inessential set. The match is the mean of the three best scores."
        )
        yield Row("Grad-CAM", [caption, why.deletion.reason], 4.4, partial(_grad_cam, answer, why))
    if view == "what-if" and why:
        lines = [wording.after_removal(answer, removal, why.words) for removal in why.removals or ()]
        if edited := sheet.edited:
            lines.append(f"{wording.after_edit(answer, edited)} In pink, “{edited.sentence}”: {_verdict(edited)}")
        lines += [
            f"{wording.LEVEL_NAMES[run.level]}, {run.kind}: {wording.after_counterfactual(why, run)}"
            for run in why.counterfactuals
            if run.kind == "destructive"
        ]
        yield Row("What if", lines, 4, partial(_what_if, answer, why, edited))
    if view == "frames" and sheet.objects:
        yield from _frames(sheet.objects)
    if view == "compare" and sheet.rival:
        for name, each, colour in (
            (sheet.model, answer, palette.MATCH),
            (sheet.rival_model, sheet.rival, palette.WEIGHT),
        ):
            assert each.explanation
            lines = [_verdict(each), wording.why(each)]
            yield Row(
                f"Compare: {name}, “{each.sentence}”", lines, 4, partial(_compared, each, each.explanation, colour)
            )


def _scores(answer: Answer, figure: SubFigure) -> None:
    stage = Stage(figure, answer)
    if answer.explanation:
        stage.scores(answer.explanation)
    else:
        for other in answer.best[1:]:
            stage.mark(other.extent, palette.NO_MATCH, other.score)
    stage.answers()


def _grad_cam(answer: Answer, why: Explanation, figure: SubFigure) -> None:
    left, right = _beside(figure, 3, 2)
    stage, (upper, lower) = Stage(left, answer, why.frame), right.subplots(2)
    stage.heat(why)
    stage.answers()
    for proposal in (proposal for proposal in why.proposals if proposal.set):
        stage.mark(proposal.extent, charts.SET_COLOURS[proposal.set], proposal.score, 1.2, proposal.set != "critical")
    charts.shares(upper, why)
    assert why.deletion
    charts.deletion(lower, why.deletion)


def _what_if(answer: Answer, why: Explanation, edited: Answer | None, figure: SubFigure) -> None:
    left, right = _beside(figure, 1, 1)
    stage, (upper, lower) = Stage(left, edited or answer), right.subplots(2)
    stage.answers(answer)
    if edited:
        stage.answers(edited, palette.WEIGHT)
    for removal in (removal for removal in why.removals or () if removal.word is None and not edited):
        stage.mark(removal.extent, palette.CRITICAL, 0.5, 2, dashed=True)
    charts.word_effects(upper, why)
    charts.counterfactuals(lower, why)


def _compared(answer: Answer, why: Explanation, colour: str, figure: SubFigure) -> None:
    left, right = _beside(figure, 3, 2)
    stage, (upper, lower) = Stage(left, answer, why.frame), right.subplots(2)
    stage.heat(why)
    stage.answers(colour=colour)
    charts.word_effects(upper, why)
    assert why.deletion
    charts.deletion(lower, why.deletion)


def _frames(result: ObjectsResult) -> Iterator[Row]:
    caption = (
        "The weight ranks the frames from a noun's worst to its best, so only the dots say whether the thing is there. "
        "A dashed box is a guess in a frame where it is judged absent."
    )
    for number, thing in enumerate(result.objects):
        yield Row("" if number else "Frames", [] if number else [caption], 3.2, partial(_thing, result, thing))


def _thing(result: ObjectsResult, thing: GroundedObject, figure: SubFigure) -> None:
    upper, lower = figure.subfigures(2, squeeze=False).flat
    frames = sorted([*thing.frames, *(thing.context or ())], key=lambda frame: frame.time)
    frames = frames[:: -(-len(frames) // STILLS)]
    stills = pictures.frames(result, [frame.time for frame in frames], 400)
    for axes, frame, pixels in zip(upper.subplots(1, len(frames), squeeze=False)[0], frames, stills, strict=True):
        stages.show(axes, pixels, result.size).set_title(wording.clock(frame.time), fontsize=8)
        colour, style = (palette.MATCH, "-") if frame.present else (palette.NO_MATCH, "--")
        stages.outline(axes, frame.box, color=colour, linestyle=style, linewidth=2)
    charts.weights(lower.add_subplot(), thing)
