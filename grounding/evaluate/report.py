"""Scores as JSON or as Markdown tables."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from grounding.evaluate.metrics import Tally
from grounding.evaluate.scoring import Scored


def as_dict(scored: Scored) -> dict[str, Any]:
    subsets: dict[str, dict[str, Any]] = {}
    for key in sorted(scored.model.entries, key=lambda key: key[0]):
        subset, metric = key
        figures: dict[str, Any] = {**asdict(scored.model.figure(key)), "count": len(scored.model.entries[key])}
        if key in scored.untrained.entries and "sure" not in metric:
            figures["untrained"] = scored.untrained.figure(key).value
            figures["gain"] = asdict(scored.model.figure(key, minus=scored.untrained))
            figures["constant"] = scored.constant.figure(key).value
            if not metric.startswith("says_"):
                figures["ceiling"] = scored.ceiling.figure(key).value
                figures |= {"teacher": scored.teacher.figure(key).value} if key in scored.teacher.entries else {}
        subsets.setdefault(subset, {})[metric] = figures
    return {"subsets": subsets, "failures": scored.failures}


def as_text(scored: Scored) -> str:
    lines = [
        [
            subset,
            metric,
            f"{f['value']} ({f['low']} to {f['high']})",
            f.get("untrained", ""),
            "{value:+} ({low:+} to {high:+})".format(**f["gain"]) if "gain" in f else "",
            f.get("teacher", ""),
            f.get("constant", ""),
            f.get("ceiling", ""),
        ]
        for subset, metrics in as_dict(scored)["subsets"].items()
        for metric, f in metrics.items()
    ]
    header = [
        "subset",
        "metric, %",
        "model (95% interval)",
        "untrained",
        "gain (95% interval)",
        "teacher",
        "constant",
        "ceiling",
    ]
    failures = (
        [f"{len(scored.failures)} rows failed and count as misses:", *scored.failures[:20]] if scored.failures else []
    )
    return "\n".join([table(header, lines), *failures])


def as_ablation(tallies: dict[str, Tally], metrics: Sequence[str]) -> str:
    """One row for each model. A star marks a paired difference from the first row whose interval excludes zero."""
    first = next(iter(tallies.values()))
    keys = sorted(key for key in first.entries if key[1] in metrics)

    def cell(tally: Tally, key: tuple[str, str]) -> str:
        difference = tally.figure(key, minus=first)
        return f"{tally.figure(key).value}{' *' if difference.low > 0 or difference.high < 0 else ''}"

    lines = [[name, *(cell(tally, key) for key in keys)] for name, tally in tallies.items()]
    return table(["setting", *(" ".join(key) for key in keys)], lines)


def table(header: Sequence[str], lines: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(header, *lines, strict=True)]
    every = [header, ["-" * width for width in widths], *lines]
    return "\n".join(
        "| " + " | ".join(str(c).ljust(w) for c, w in zip(line, widths, strict=True)) + " |" for line in every
    )
