"""Scores a checkpoint on labelled rows, beside a constant answer, the untrained model and the proposals' ceiling."""

import argparse
import json
from pathlib import Path

from grounding.commands.options import add_data_options, add_model_options, stored_source
from grounding.commands.running import run_command
from grounding.core.errors import GroundingError
from grounding.core.tasks import TASKS
from grounding.data.reading import all_good, read_rows


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m grounding.evaluate", description=__doc__)
    parser.add_argument("--task", choices=TASKS, required=True)
    parser.add_argument("--manifest", type=Path, required=True, help="a manifest, or a public set's annotation file")
    parser.add_argument("--split", default="val", help="of a RefCOCO file, such as testA")
    parser.add_argument("--mismatches", action="store_true", help="also ask other files' sentences and wrong colours")
    parser.add_argument("--explanations", action="store_true", help="also measure how faithful the explanations are")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    add_model_options(parser)
    add_data_options(parser)
    arguments = parser.parse_args(argv)
    rows = all_good(read_rows(arguments.manifest, labelled=True, media=arguments.media, split=arguments.split))

    from grounding.answers.grounder import Grounder
    from grounding.evaluate import report, scoring

    grounder = Grounder(arguments.checkpoints, exact=arguments.exact, stored=stored_source(arguments, rows))
    if arguments.task not in grounder.own_tasks:
        raise GroundingError(f"{arguments.checkpoints} has no {arguments.task} model to score.")
    scored = scoring.evaluate(arguments.task, rows, grounder, arguments.mismatches, arguments.explanations)
    print(json.dumps(report.as_dict(scored)) if arguments.json else report.as_text(scored))


if __name__ == "__main__":
    run_command(main)
