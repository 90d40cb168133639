"""Scores as JSON or as Markdown tables."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from grounding.evaluate.metrics import Tally
from grounding.evaluate.scoring import MODEL, Scored

BASELINES = ("teacher", "constant", "ceiling")
Table = tuple[list[str], list[list[object]]]  # a header, and lines


def as_dict(scored: Scored) -> dict[str, Any]:
    (_, model), *rivals = scored.tallies.items()
    subsets: dict[str, dict[str, Any]] = {}
    for key in sorted(model.entries, key=lambda key: key[0]):
        subset, metric = key
        figures: dict[str, Any] = {**asdict(model.figure(key)), "count": len(model.entries[key])}
        for name, baseline in scored.baselines.items():
            unmeant = "sure" in metric or (metric.startswith("says_") and name in ("teacher", "ceiling"))
            if key in baseline.entries and not unmeant:
                figures[name] = baseline.figure(key).value
                figures |= {"gain": asdict(model.figure(key, minus=baseline))} if name == "untrained" else {}
        for name, rival in rivals:
            if key in rival.entries and metric != "right_when_sure":  # each is sure of other rows, so nothing pairs
                compared = {"value": rival.figure(key).value, "lead": asdict(model.figure(key, minus=rival))}
                figures.setdefault("compared", {})[name] = compared
        subsets.setdefault(subset, {})[metric] = figures
    return {"subsets": subsets, "failures": [record.failure for record in scored.records if record.failure]}


def as_tables(figures: dict[str, Any]) -> list[Table]:
    """From `as_dict`: the model beside its baselines, and then beside each rival."""
    every = [(subset, metric, f) for subset, metrics in figures["subsets"].items() for metric, f in metrics.items()]
    header = ["subset", "metric, %", "model (95% interval)", "untrained", "gain (95% interval)", *BASELINES]
    lines = [
        [
            subset,
            metric,
            interval(f),
            f.get("untrained", ""),
            difference(f.get("gain")),
            *(f.get(b, "") for b in BASELINES),
        ]
        for subset, metric, f in every
    ]
    tables: list[Table] = [(header, lines)]
    for name in dict.fromkeys(name for *_, f in every for name in f.get("compared", ())):
        lines = [
            [subset, metric, f["value"], own["value"], difference(own["lead"])]
            for subset, metric, f in every
            if (own := f.get("compared", {}).get(name))
        ]
        tables.append((["subset", "metric, %", MODEL, name, "the model's lead (95% interval)"], lines))
    return tables


def interval(figure: dict[str, float]) -> str:
    return "{value} ({low} to {high})".format(**figure)


def difference(figure: dict[str, float] | None) -> str:
    return "{value:+} ({low:+} to {high:+})".format(**figure) if figure else ""


def as_text(scored: Scored) -> str:
    figures = as_dict(scored)
    text = "\n\n".join(table(*each) for each in as_tables(figures))
    if failures := figures["failures"]:
        text = "\n".join([text, f"{len(failures)} rows failed and count as misses:", *failures[:20]])
    return text


def as_ablation(runs: dict[str, list[Tally]], metrics: Sequence[str], against: dict[str, str]) -> str:
    """Each setting's mean over its seeds and their range; and its paired difference from the setting `against` it."""
    pooled = {name: Tally.pooled(seeds) for name, seeds in runs.items()}
    keys = sorted(key for key in next(iter(pooled.values())).entries if key[1] in metrics)

    def cell(name: str, key: tuple[str, str]) -> str:
        values = [tally.figure(key).value for tally in runs[name]]
        return f"{pooled[name].figure(key).value}" + f" ({min(values)} to {max(values)})" * (len(values) > 1)

    leading = [key for key in keys if key[1] == metrics[0]]
    lines = [
        [
            name,
            *(cell(name, key) for key in keys),
            against.get(name, ""),
            *(difference(asdict(tally.figure(k, pooled[against[name]]))) if name in against else "" for k in leading),
        ]
        for name, tally in pooled.items()
    ]
    return table(["setting", *map(" ".join, keys), "against", *(f"change in {' '.join(k)}" for k in leading)], lines)


def table(header: Sequence[str], lines: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(header, *lines, strict=True)]
    every = [header, ["-" * width for width in widths], *lines]
    return "\n".join(
        "| " + " | ".join(str(c).ljust(w) for c, w in zip(line, widths, strict=True)) + " |" for line in every
    )
