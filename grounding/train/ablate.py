"""Trains every row of one model's ablation table and scores each on --val. Takes the flags of grounding.train."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from grounding.commands.options import stored_source
from grounding.commands.running import run_command
from grounding.core.tasks import FrameLoss, Task
from grounding.train import command
from grounding.train.recipe import Recipe

COLUMNS: dict[Task, tuple[str, ...]] = {
    "moment": ("R1@0.5", "mIoU"),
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
}


def variants(task: Task, full: Recipe) -> dict[str, Recipe]:
    """The papers' rows have the papers' losses alone, at the papers' relative weights."""
    papers = replace(full, target_weight=0, mil_weight=1, rank_weight=1, consistency_weight=0.2)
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


def main(argv: list[str] | None = None) -> None:
    parser = command.make_parser("python -m grounding.train.ablate", __doc__)
    arguments = parser.parse_args(argv)
    if not (arguments.task and arguments.train and arguments.val):
        parser.error("--task, --train and --val are needed")
    task, full = arguments.task, command.recipe_from(arguments, arguments.task)
    rows, val_rows = command.read_data(arguments, arguments.train)

    from grounding.answers.grounder import Grounder
    from grounding.evaluate import report, scoring
    from grounding.train import loop, preparation, run

    grounder = Grounder(stored=stored_source(arguments, rows + val_rows, full.classes))
    source = grounder.stored or grounder.source(task)
    rows, visual_dim = preparation.encode_rows(task, preparation.chosen_rows(task, rows, full), source, full)
    grounders: dict[str, Grounder] = {}
    for name, recipe in variants(task, full).items():
        print(name, file=sys.stderr)
        model = run.new_model(task, recipe, source, rows, visual_dim)
        if ", then" in name:  # its MIL phase would repeat an earlier row's, step for step
            model.load_state_dict(grounders[name.partition(", then")[0]].models[task].state_dict())
            recipe = replace(recipe, epochs=0)
        with tempfile.TemporaryDirectory() as scratch:
            loop.fit(
                run.objective_for(model, source, rows, recipe), rows, recipe, Path(scratch, "resume"), Path(scratch)
            )
        grounders[name] = grounder.using(model)
    present = [row for row in scoring.labelled_rows(task, val_rows) if row.labels and not row.labels.absent]
    print(report.as_ablation(scoring.compare(task, present, grounders), COLUMNS[task]))


if __name__ == "__main__":
    run_command(main)
