"""Trains VGN, IGN or frame-MIL on (media, sentence) pairs. With no arguments, all three on a small built-in set.

A killed run goes on from where it was when the same command is run again.
"""

import argparse
import hashlib
import shlex
import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from grounding.commands.options import add_data_options, stored_source
from grounding.core.errors import GroundingError
from grounding.core.tasks import TASKS, Task
from grounding.data.reading import all_good, read_rows
from grounding.data.rows import Row
from grounding.train.recipe import BUILT_IN, Preset, Recipe, for_fine_tuning, preset

if TYPE_CHECKING:
    from grounding.train.start import Start


def make_parser(program: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=description)
    parser.add_argument("--task", choices=TASKS, help="needed with --train")
    parser.add_argument(
        "--train",
        nargs="+",
        action="extend",
        type=Path,
        metavar="FILE",
        help="manifests, CSV, TSV or a public set's files",
    )
    parser.add_argument("--val", type=Path, metavar="FILE", help="labelled rows to score, and to fit `certainty` on")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: a folder under runs/ named after the arguments"
    )
    parser.add_argument(
        "--init", metavar="bundled|none|DIR", help="the model to fine-tune (default: with --train, the bundled one)"
    )
    parser.add_argument("--preset", choices=get_args(Preset), default="default")
    parser.add_argument("--terms", default="", help="the data's licence terms, to be stored in the checkpoint")
    add_data_options(parser)
    group = parser.add_argument_group("settings", "Each replaces the preset's value.")
    for setting in fields(Recipe):
        group.add_argument(f"--{setting.name.replace('_', '-')}", help=setting.metadata["help"], **_flag(setting.type))
    return parser


def _flag(kind: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if get_origin(kind) is tuple:
        return {"nargs": "+", **_flag(get_args(kind)[0])}
    return {"choices": get_args(kind)} if get_origin(kind) is Literal else {"type": kind, "metavar": "X"}


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for setting in fields(Recipe):
        value, least = getattr(arguments, setting.name), setting.metadata["least"]
        if isinstance(value, int | float) and not least <= value < float("inf"):
            raise GroundingError(f"--{setting.name.replace('_', '-')} must be {least} or more.")
        if value is not None:
            given[setting.name] = tuple(value) if isinstance(value, list) else value
    return given


def init_of(arguments: argparse.Namespace) -> str:
    """The bundled model cannot be the start of a run that describes another network."""
    describes_another = {*BUILT_IN, "classes"} & set(given_settings(arguments)) or arguments.preset == "paper"
    return arguments.init or (
        "bundled" if arguments.train and not (describes_another or arguments.features) else "none"
    )


def recipe_from(arguments: argparse.Namespace, task: Task, start: "Start | None" = None) -> Recipe:
    recipe, given = preset(arguments.preset, task), given_settings(arguments)
    if not start:
        return replace(recipe, **given)
    config = start.model.config
    built_in = {name: getattr(config, name) for name in BUILT_IN}
    clashes = [name for name in built_in if given.get(name, built_in[name]) != built_in[name]]
    clashes += ["classes"] * (bool(given.get("classes")) != config.finite_classes)
    clashes += ["features"] * (bool(arguments.features) == bool(config.encoders))
    if clashes:
        raise GroundingError(
            f"--{clashes[0].replace('_', '-')} must be as it was for {start.name}. Or use --init none."
        )
    return replace(for_fine_tuning(recipe), **built_in | given)


def read_data(arguments: argparse.Namespace, files: list[Path]) -> tuple[list[Row], list[Row]]:
    """The training and validation rows. Every bad row is reported now, before any long work."""
    options = {"media": arguments.media, "must_exist": not arguments.features}
    val = read_rows(arguments.val, labelled=True, split="val", **options) if arguments.val else []
    rows = all_good([*(row for file in files for row in read_rows(file, labelled=False, **options)), *val])
    train_rows, val_rows = rows[: len(rows) - len(val)], rows[len(rows) - len(val) :]
    val_media = {row.media.resolve() for row in val_rows}
    kept = [row for row in train_rows if row.media.resolve() not in val_media]
    if len(kept) < len(train_rows):
        print(f"Left out {len(train_rows) - len(kept)} training rows whose media is also in --val.")
    return kept, val_rows


def main(argv: list[str] | None = None) -> None:
    parser = make_parser("python -m grounding.train", __doc__)
    arguments = parser.parse_args(argv)
    if (arguments.train or arguments.val) and not arguments.task:
        parser.error("--train and --val need --task")
    if arguments.features and not arguments.train:
        parser.error("--features needs --train")
    name = hashlib.sha256(repr(sorted(vars(arguments).items())).encode()).hexdigest()[:8]
    out = arguments.out or Path("runs", f"{arguments.task if arguments.train else 'built-in'}-{name}")
    init = init_of(arguments)
    data = read_data(arguments, arguments.train) if arguments.train else None

    from grounding.answers.grounder import Grounder
    from grounding.evaluate import report, scoring
    from grounding.features.encoders import Encoders
    from grounding.features.sources import EncodedSource
    from grounding.models.storage import Provenance
    from grounding.train import processes, run, synthetic
    from grounding.train.start import Start

    starts = {task: Start.of(init, task) for task in ([arguments.task] if arguments.task else TASKS)}
    recipes = {task: recipe_from(arguments, task, start) for task, start in starts.items()}
    with processes.joined():
        built_in = {} if data else synthetic.write_built_in_set(out / f"built-in-data-{processes.rank()}")
        for (task, recipe), start in zip(recipes.items(), starts.values(), strict=True):
            files = arguments.train or [built_in[task]]
            rows, val_rows = data or read_data(arguments, files)
            stored = stored_source(arguments, rows + val_rows, recipe.classes)
            provenance = Provenance(
                [f"{file.resolve().parent.name}/{file.name}" for file in files], terms=arguments.terms
            )
            processes.say(start.announcement() if start else f"Training the {task} model from nothing.")
            source = stored or EncodedSource(Encoders(start.model.config.encoders if start else None))
            processes.say(f"Saved {run.train(task, rows, source, recipe, out, provenance, val_rows, start)}")
            if val_rows and processes.rank() == 0:
                rivals = {start.name: Grounder(stored=stored).using(start.model)} if start else {}
                scored = scoring.evaluate(task, val_rows, Grounder(out, stored=stored), scoring.Checks(), rivals)
                print(report.as_text(scored))
        processes.say(f"See the curves:  tensorboard --logdir {shlex.quote(str(out / 'tensorboard'))}")
        if not arguments.features:
            processes.say(
                f"Open the app on it:  {shlex.join([sys.executable, '-m', 'grounding', '--checkpoints', str(out)])}"
            )
