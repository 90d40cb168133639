"""The small charts beside a figure's stage."""

import textwrap

from matplotlib.axes import Axes

from grounding.render import palette, wording
from grounding.results.answers import GroundedObject
from grounding.results.explanations import Deletion, Explanation

SET_COLOURS = {"critical": palette.CRITICAL, "inessential": palette.INESSENTIAL, None: palette.NO_MATCH}
KIND_COLOURS = {"destructive": palette.CRITICAL, "robust": palette.INESSENTIAL}
MOST_WORDS, MOST_BARS = 14, 8


def titled(axes: Axes, title: str, width: int = 48) -> Axes:
    axes.set_title(textwrap.fill(title, width), loc="left", fontsize=9, parse_math=False)  # "$5 or $6" is no formula
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
    return axes


def bars(axes: Axes, labels: list[str], values: list[float], colours: object, title: str) -> None:
    values = [round(value, 2) + 0.0 for value in values]  # no "-0.00"
    drawn = titled(axes, title).barh(range(len(values)), values, color=colours)
    axes.bar_label(drawn, fmt="%.2f", padding=2, fontsize=8)
    axes.set_yticks(
        range(len(values)), [textwrap.shorten(label, 40) or label[:40] for label in labels], parse_math=False
    )
    axes.set(
        xlim=(min(values) - 0.15 if min(values) < 0 else 0, max(1, *values) * 1.15),
        ylim=(max(len(values), 4) - 0.4, -0.6),
    )


def shares(axes: Axes, explanation: Explanation) -> None:
    largest = sorted(enumerate(explanation.proposals), key=lambda item: -item[1].share)[:MOST_BARS]
    labels = [wording.name_of(p.extent, n) + " (against)" * (p.contribution < 0) for n, p in largest]
    colours = [SET_COLOURS[p.set] for _, p in largest]
    bars(axes, labels, [p.share for _, p in largest], colours, "Share of the match; the critical ones in orange")


def word_effects(
    axes: Axes, explanation: Explanation, title: str = "How far the score falls without each word"
) -> None:
    effects = explanation.word_effects or []
    kept = sorted(sorted(range(len(effects)), key=lambda n: -abs(effects[n]))[:MOST_WORDS])
    bars(axes, [explanation.words[n] for n in kept], [effects[n] for n in kept], palette.WEIGHT, title)


def counterfactuals(axes: Axes, explanation: Explanation) -> None:
    runs = explanation.counterfactuals
    labels = ["Nothing changed", *(f"{wording.LEVEL_NAMES[run.level]}, {run.kind}" for run in runs)]
    values, colours = [run.alignment for run in runs], [KIND_COLOURS[run.kind] for run in runs]
    bars(axes, labels, [explanation.alignment, *values], [palette.MATCH, *colours], "The match after the paper's six")


def deletion(axes: Axes, curves: Deletion) -> None:
    titled(axes, f"The deletion test: {curves.verdict}")
    axes.plot(curves.deleted, curves.at_random, "--", color=palette.NO_MATCH, label="at random")
    axes.plot(curves.deleted, curves.by_score, ":", color=palette.MATCH, label="by score")
    axes.plot(curves.deleted, curves.by_contribution, color=palette.CRITICAL, label="by share")
    axes.set(xlabel="proposals blanked", ylabel="match", ylim=(0, 1))
    axes.legend(fontsize=8, frameon=False)


def weights(axes: Axes, thing: GroundedObject) -> None:
    frames = sorted([*thing.frames, *(thing.context or ())], key=lambda frame: frame.time)
    times_s = [frame.time for frame in frames]
    titled(axes, textwrap.shorten(thing.phrase, 80) or thing.phrase[:80], 80)
    axes.axvspan(thing.track[0].time, thing.track[-1].time, color=palette.MATCH, alpha=0.1, linewidth=0)
    axes.plot(times_s, [frame.similarity for frame in frames], "--", color=palette.NO_MATCH, label="similarity")
    axes.plot(times_s, [frame.weight for frame in frames], ":", color=palette.WEIGHT, label="weight")
    axes.plot(times_s, [frame.score for frame in frames], ".-", color=palette.MATCH, label="their product")
    present = [frame.time for frame in frames if frame.present]
    axes.plot(present, [1.12] * len(present), "ko", markersize=4, label="present")
    axes.set(ylim=(-0.05, 1.2), yticks=(0, 0.5, 1), xlabel="seconds")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, frameon=False)
