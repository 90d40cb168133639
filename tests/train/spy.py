"""`grounding.train`, with each process also saving the files that it encoded and its final weights."""

import sys
from pathlib import Path

import torch

from grounding.train import command, loop, preparation, processes

encoded, real_fit, real_encode = [], loop.fit, preparation._encode_file


def encode(task, rows, *more):
    encoded.append(rows[0].media.name)
    return real_encode(task, rows, *more)


def fit(objective, *more):
    real_fit(objective, *more)
    out = Path(sys.argv[sys.argv.index("--out") + 1])
    out.mkdir(exist_ok=True)
    torch.save({"weights": objective.model.state_dict(), "encoded": encoded}, out / f"rank-{processes.rank()}.pt")


if __name__ == "__main__":
    loop.fit, preparation._encode_file = fit, encode
    command.main()
