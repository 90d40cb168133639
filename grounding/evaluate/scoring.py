"""Runs a model and its baselines over labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tqdm import tqdm

from grounding.answers.grounder import Grounder
from grounding.core.errors import GroundingError, SetupError
from grounding.core.tasks import Task
from grounding.data.rows import Row
from grounding.evaluate import baselines, probes
from grounding.evaluate.metrics import Tally, outcomes
from grounding.results.answers import MomentResult, RegionResult, Result

LABELS_OF = {"moment": ("moment", "moments"), "region": ("box", "boxes"), "objects": ("tracks",)}


@dataclass
class Scored:
    model: Tally = field(default_factory=Tally)
    untrained: Tally = field(default_factory=Tally)
    constant: Tally = field(default_factory=Tally)
    ceiling: Tally = field(default_factory=Tally)
    teacher: Tally = field(default_factory=Tally)
    failures: list[str] = field(default_factory=list)


def labelled_rows(task: Task, rows: Sequence[Row]) -> list[Row]:
    def has_label(row: Row) -> bool:
        return any(getattr(row.labels, name, None) for name in LABELS_OF[task])

    labelled = [row for row in rows if has_label(row) or (row.labels and row.labels.absent)]
    if not any(map(has_label, labelled)):
        raise GroundingError(
            f"No row has a `{LABELS_OF[task][0]}` label, so the {task} model cannot be scored on this file."
        )
    return labelled


def evaluate(
    task: Task, rows: Sequence[Row], grounder: Grounder, mismatches: bool = False, explanations: bool = False
) -> Scored:
    rows = labelled_rows(task, rows)
    rows += probes.mismatched_rows(rows) if mismatches else []
    grounder.source(task)  # a checkpoint that cannot read these files stops here, and is not counted as misses
    scored, starting_point = Scored(), baselines.untrained(grounder, task)
    for row in tqdm(rows, "Scoring"):
        answers: list[Result | None]
        try:
            result, before = (
                grounder.answer(task, row, explanations or task == "objects"),
                starting_point.answer(task, row),
            )
            answers = [result, before, baselines.constant(result), baselines.ceiling(row, result)]
        except SetupError:
            raise
        except GroundingError as error:
            scored.failures.append(f"{row.origin}: {error}")
            result, answers = None, [None] * 4
        for tally, answer in zip(
            (scored.model, scored.untrained, scored.constant, scored.ceiling), answers, strict=True
        ):
            tally.add(row, outcomes(row, answer))
        if task != "objects" and grounder.models[task].config.encoders:
            scored.teacher.add(row, outcomes(row, result and baselines.taught(row, result, grounder)))
        is_absent = row.labels and row.labels.absent
        if isinstance(result, MomentResult | RegionResult) and result.explanation and not is_absent:
            is_right = any(o.value for o in outcomes(row, result) if o.metric in ("accuracy", "R1@0.5"))
            scored.model.add(replace(row, subset="explanations"), probes.faithfulness(result.explanation, is_right))
    return scored


def compare(task: Task, rows: Sequence[Row], grounders: dict[str, Grounder]) -> dict[str, Tally]:
    tallies = {name: Tally() for name in grounders}
    for row in tqdm(rows, "Scoring"):
        for name, grounder in grounders.items():
            try:
                result = grounder.answer(task, row)
            except SetupError:
                raise
            except GroundingError:
                result = None
            tallies[name].add(row, outcomes(row, result))
    return tallies
