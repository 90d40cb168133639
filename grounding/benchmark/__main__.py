"""Times the product beside a plain transformers pipeline. It takes about ten minutes on two cores."""

import argparse
import os
import tempfile
from pathlib import Path

from grounding.commands.options import add_model_options
from grounding.commands.running import run_command


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m grounding.benchmark", description=__doc__)
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=3, help="of each short measure")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--memory", action="store_true", help="measure the trainer's and the app's memory instead")
    instead.add_argument("--hour", action="store_true", help="measure a clip of an hour instead")
    instead.add_argument("--photos", action="store_true", help="measure photos alone")
    instead.add_argument("--clips", nargs="+", type=Path, default=[], metavar="FILE", help="measure these clips alone")
    add_model_options(parser)
    arguments = parser.parse_args(argv)

    from grounding.benchmark import memory
    from grounding.benchmark.measures import Benchmark
    from grounding.encoders.runtime import Runtime

    runtime = Runtime.best(arguments.exact)
    print(f"{os.cpu_count()} cores; encoders on {runtime.device} in {runtime}. Times are in seconds.\n")
    print("| measure | product | baseline | its value | baseline / product |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.memory:
            rows = memory.rows(Path(folder))
        else:
            benchmark = Benchmark(Path(folder), arguments.checkpoints, arguments.exact)
            chosen = benchmark.photo_rows if arguments.photos else benchmark.rows
            rows = benchmark.hour_rows() if arguments.hour else chosen(arguments.repeats)
            if arguments.clips:
                rows = (
                    row for clip in arguments.clips for row in benchmark.clip_rows(clip.name, clip, arguments.repeats)
                )
        for measure, ours, baseline, theirs in rows:
            print(f"| {measure} | {ours:.2f} | {baseline} | {theirs:.2f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    run_command(main)
