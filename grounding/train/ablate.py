"""Trains every row of one model's ablation table and scores each on --val. Takes the flags of grounding.train."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from grounding.commands.options import stored_source
from grounding.commands.running import run_command
from grounding.core.errors import GroundingError
from grounding.core.tasks import FrameLoss, Task
from grounding.train import command
from grounding.train.recipe import Recipe

COLUMNS: dict[Task, tuple[str, ...]] = {
    "moment": ("R1@0.5", "R1@0.7", "R5@0.5", "R5@0.7", "mIoU"),
    "region": ("accuracy",),
    "objects": ("box_accuracy", "macro_box_accuracy"),
}
CCL_ROWS: dict[str, dict[str, Any]] = {
    "MIL, then feature level": {"strategies": ("feature",)},
    "MIL, then interaction level": {"strategies": ("interaction",)},
    "MIL, then relation level": {"strategies": ("relation",)},
    "MIL, then CCL without the rank loss": {"rank_weight": 0},
    "MIL, then CCL without the consistency loss": {"consistency_weight": 0},
    "MIL, then CCL": {},
    "MIL, then CCL with J = 6": {"transformations": 6},
    "MIL, then more MIL in place of CCL": {"rank_weight": 0, "consistency_weight": 0, "ccl_keeps_mil": True},
}


def variants(task: Task, full: Recipe) -> dict[str, Recipe]:
    """The papers' rows have the papers' losses alone, at the papers' relative weights unless there are no targets."""
    papers = (
        replace(full, target_weight=0, mil_weight=1, rank_weight=1, consistency_weight=0.2)
        if full.target_weight
        else full
    )
    rows = {"untrained": replace(full, epochs=0, ccl_epochs=0)}
    if task == "objects":
        rows |= {loss: replace(papers, frame_loss=loss) for loss in get_args(FrameLoss)}
        ours = {"teacher alone": replace(full, mil_weight=0), "full + teacher (the default)": full}
    else:
        mil = replace(papers, ccl_epochs=0)
        rows |= {"MIL": mil, "MIL, hard negative mining": replace(mil, negatives="hard")}
        rows |= {"MIL, proposal masking": replace(mil, negatives="masked")}
        rows |= {name: replace(papers, **changes) for name, changes in CCL_ROWS.items()}
        ours = {"MIL + targets": replace(full, ccl_epochs=0), "MIL + targets, then CCL (the default)": full}
    return rows | (ours if full.target_weight else {})


def compared_with(name: str, rows: Collection[str]) -> str | None:
    """A second phase is set against its first, and the rest against no training."""
    return next(
        (other for other in (name.partition(", then")[0], "untrained") if other != name and other in rows), None
    )


def main(argv: list[str] | None = None) -> None:
    parser = command.make_parser("python -m grounding.train.ablate", __doc__)
    parser.add_argument("--seeds", type=int, nargs="+", metavar="N", help="train every row with each of these")
    parser.add_argument("--rows", nargs="+", metavar="NAME", help="only these rows, and those that they start from")
    arguments = parser.parse_args(argv)
    if not (arguments.task and arguments.train and arguments.val):
        parser.error("--task, --train and --val are needed")
    if arguments.init not in (None, "none"):
        parser.error("an ablation starts from nothing, so leave --init out")
    task, full = arguments.task, command.recipe_from(arguments, arguments.task)
    every = variants(task, full)
    if unknown := set(arguments.rows or ()) - set(every):
        parser.error(f"there is no row {min(unknown)!r}; choose from {', '.join(map(repr, every))}")
    wanted = {each for name in arguments.rows or every for each in (name, name.partition(", then")[0], "untrained")}
    rows, val_rows = command.read_data(arguments, arguments.train)

    from grounding.answers.grounder import Grounder
    from grounding.evaluate import metrics, report, scoring
    from grounding.train import loop, preparation, run

    grounder = Grounder(stored=stored_source(arguments, rows + val_rows, full.classes))
    source = grounder.stored or grounder.source(task)
    run.check(task, full, source.settings)
    if not (labelled := [row for row in val_rows if scoring.has_label(task, row)]):
        raise GroundingError(f"No row of --val has a `{scoring.LABELS_OF[task][0]}` label.")
    rows, visual_dim = preparation.encode_rows(task, preparation.chosen_rows(task, rows, full), source, full)
    runs: dict[str, list[metrics.Tally]] = defaultdict(list)
    for seed in arguments.seeds or [full.seed]:
        models: dict[str, Any] = {}
        for name in (name for name in every if name in wanted):
            print(f"{name}, seed {seed}", file=sys.stderr)
            recipe = replace(every[name], seed=seed)
            models[name] = model = run.starting_model(task, recipe, source, rows, visual_dim)
            if ", then" in name:  # its MIL phase would repeat an earlier row's, step for step
                model.load_state_dict(models[name.partition(", then")[0]].state_dict())
                recipe = replace(recipe, epochs=0)
            with tempfile.TemporaryDirectory() as scratch:
                objective = run.objective_for(model, source, rows, recipe)
                loop.fit(objective, rows, recipe, Path(scratch, "resume"), Path(scratch))
            trained = grounder.using(model)
            runs[name].append(tally := metrics.Tally())
            for row in labelled:
                tally.add(row, metrics.outcomes(row, scoring.answered(trained, task, row)[0]))
    against = {name: other for name in runs if (other := compared_with(name, runs))}
    print(report.as_ablation(runs, COLUMNS[task], against))


if __name__ == "__main__":
    run_command(main)
