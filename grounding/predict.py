"""Grounds a sentence in a clip or a photo, or every row of a manifest, and prints JSON."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from tqdm import tqdm

from grounding import commands
from grounding.data.reading import read_rows
from grounding.data.rows import BadRow, Row
from grounding.errors import GroundingError
from grounding.files import written_whole
from grounding.names import TASKS, Attribution

if TYPE_CHECKING:
    from grounding.api import Grounder


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m grounding.predict", description=__doc__)
    parser.add_argument("media", nargs="?", type=Path, help="a clip or a photo")
    parser.add_argument("sentence", nargs="?")
    parser.add_argument("--task", choices=TASKS, required=True)
    parser.add_argument("--manifest", type=Path, help="answer each of its rows, in order")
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
    commands.add_model_options(parser)
    arguments = parser.parse_intermixed_args(argv)
    if (arguments.media is not None) if arguments.manifest else (arguments.sentence is None):
        parser.error("give either MEDIA and SENTENCE, or --manifest")
    if arguments.manifest and arguments.out and arguments.out.resolve() == arguments.manifest.resolve():
        parser.error("--out would overwrite the manifest")
    return arguments


def answer(grounder: "Grounder", row: Row | BadRow, arguments: argparse.Namespace) -> dict[str, Any]:
    from grounding.explain import Explain

    if isinstance(row, BadRow):
        return {"error": str(row)}
    options = Explain(arguments.set_size, arguments.method, arguments.seed, arguments.damage)
    try:
        return grounder.answer(arguments.task, row, arguments.explain and options).to_dict()
    except GroundingError as error:
        return {"error": str(error)}


def main(argv: list[str] | None = None) -> int:
    arguments = parse(argv)
    from grounding.api import Grounder

    try:
        if arguments.manifest:
            rows = read_rows(arguments.manifest, labelled=False)
        else:
            rows = [Row("", arguments.media, arguments.sentence, arguments.phrases, segment=arguments.segment)]
        grounder = Grounder(arguments.checkpoints, exact=arguments.exact)
    except GroundingError as error:
        print(json.dumps({"error": str(error)}))
        return 1
    failed = False

    def lines() -> Iterator[str]:
        nonlocal failed
        for row in tqdm(rows, disable=not arguments.manifest):
            answered = answer(grounder, row, arguments)
            failed |= "error" in answered
            yield json.dumps(answered) + "\n"

    if arguments.out:
        with written_whole(arguments.out) as partial, partial.open("w") as file:
            file.writelines(lines())
    else:
        sys.stdout.writelines(lines())
    return int(failed)


if __name__ == "__main__":
    commands.run(main)
