"""Grounds a sentence in a clip or a photo, or every row of a manifest, and prints JSON."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, get_args

from tqdm import tqdm

from grounding.commands.options import add_model_options
from grounding.commands.output import opened_for_output
from grounding.commands.running import run_command
from grounding.core.errors import GroundingError
from grounding.core.files import bundled
from grounding.core.tasks import TASKS, Attribution
from grounding.data.reading import read_rows
from grounding.data.rows import BadRow, Row

if TYPE_CHECKING:
    from grounding.answers.grounder import Grounder


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m grounding.predict", description=__doc__)
    parser.add_argument("media", nargs="?", type=Path, help="a clip or a photo")
    parser.add_argument("sentence", nargs="?")
    parser.add_argument("--task", choices=TASKS, required=True)
    parser.add_argument("--manifest", type=Path, help="answer each of its rows, in order")
    parser.add_argument("--media", dest="folder", type=Path, metavar="DIR", help="where the manifest's files are")
    parser.add_argument("--out", type=Path, help="write the answers here, one on each line")
    parser.add_argument("--phrases", nargs="+", help="objects: what to box, in place of the sentence's nouns")
    parser.add_argument("--segment", nargs=2, type=float, metavar=("START", "END"), help="look only at these seconds")
    parser.add_argument("--explain", action="store_true", help="add the explanation")
    parser.add_argument("--set-size", type=int, metavar="M", help="the size of the critical set")
    parser.add_argument("--method", choices=get_args(Attribution), default="gradient_x_activation")
    parser.add_argument("--seed", type=int, default=0, help="of the counterfactuals")
    parser.add_argument(
        "--damage", nargs="+", type=int, default=(), metavar="N", help="proposals to damage, 0 the best"
    )
    add_model_options(parser)
    arguments = parser.parse_intermixed_args(argv)
    if (arguments.media is not None) if arguments.manifest else (arguments.sentence is None):
        parser.error("give either MEDIA and SENTENCE, or --manifest")
    if arguments.phrases and arguments.task != "objects":
        parser.error("--phrases goes with --task objects")
    if arguments.segment and arguments.task == "region":
        parser.error("--segment is for clips")
    return arguments


def answer(grounder: "Grounder", row: Row | BadRow, arguments: argparse.Namespace) -> dict[str, Any]:
    from grounding.explain.options import Explain

    if isinstance(row, BadRow):
        return {"error": str(row)}
    options = Explain(arguments.set_size, arguments.method, arguments.seed, arguments.damage)
    row = replace(row, phrases=row.phrases or arguments.phrases, segment=row.segment or arguments.segment)
    try:
        return grounder.answer(arguments.task, row, arguments.explain and options).to_dict()
    except (GroundingError, OSError) as error:
        return {"error": str(error)}


def main(argv: list[str] | None = None) -> int:
    arguments = parse(argv)
    try:
        if arguments.manifest:
            rows = read_rows(arguments.manifest, labelled=False, media=arguments.folder)
        else:
            rows = [Row("", arguments.media, arguments.sentence)]
        inputs = [arguments.manifest or arguments.media, *(row.media for row in rows if isinstance(row, Row))]
        inputs += (arguments.checkpoints or bundled("checkpoints")).glob("*.safetensors")
        with opened_for_output(arguments.out, inputs) as out:
            return write_answers(rows, arguments, out)
    except GroundingError as error:
        print(json.dumps({"error": str(error)}))
        return 1


def write_answers(rows: Sequence[Row | BadRow], arguments: argparse.Namespace, out: TextIO) -> int:
    """Returns the exit status."""
    from grounding.answers.grounder import Grounder

    grounder, failed = Grounder(arguments.checkpoints, exact=arguments.exact), False
    if arguments.task not in grounder.own_tasks:
        print(f"{arguments.checkpoints} has no {arguments.task} model, so the bundled one answers.", file=sys.stderr)
    for row in tqdm(rows, disable=not arguments.manifest):
        answered = answer(grounder, row, arguments)
        failed |= "error" in answered
        print(json.dumps(answered), file=out, flush=True)
    return int(failed)


if __name__ == "__main__":
    run_command(main)
