"""The training loop. Every step draws its randomness from (seed, phase, step), so a resumed run is the same run."""

import io
import math
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from grounding.core.errors import GroundingError
from grounding.core.files import write_whole
from grounding.data.rows import Row
from grounding.train import processes
from grounding.train.objective import Objective, Phase
from grounding.train.recipe import Recipe

SAVE_EVERY_S = 5.0
MAX_GRADIENT_NORM = 5.0


def fit(objective: Objective, rows: Sequence[Row], recipe: Recipe, resume_file: Path, curves: Path) -> None:
    """Runs the MIL phase and then the CCL phase, from where `resume_file` left off if it exists."""
    model, leads = objective.model, processes.rank() == 0
    saved = torch.load(resume_file, map_location="cpu") if leads and resume_file.exists() else None
    saved = processes.gathered(saved)[0]
    done = saved["done"] if saved else 0
    if saved:
        model.load_state_dict(saved["model"])
        processes.say(f"Resuming after step {done}.")
    writer = SummaryWriter(str(curves), purge_step=done) if leads else None
    phases: list[tuple[Phase, float, float]] = [
        ("mil", recipe.epochs, recipe.learning_rate),
        ("ccl", recipe.ccl_epochs, recipe.ccl_learning_rate),
    ]
    first, saved_at = 0, time.monotonic()
    for phase, epochs, rate in phases:
        steps = math.ceil(epochs * len(rows) / (recipe.batch_size * processes.count()))
        optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=recipe.weight_decay)
        if done <= first:
            objective.begin(phase, Random(f"{recipe.seed} {phase}"))
        elif saved and done < first + steps:
            optimiser.load_state_dict(saved["optimiser"])
        begun = min(steps, max(0, done - first))
        bar = tqdm(range(begun, steps), phase.upper(), steps, initial=begun, disable=not (leads and steps))
        for step in bar:
            if recipe.decay:
                optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
            terms = _step(objective, optimiser, batch_at(rows, recipe, phase, step), phase, f"{recipe.seed} {step}")
            bar.set_postfix(loss=f"{sum(terms.values()):.3f}", refresh=False)
            if writer:
                for name, value in terms.items():
                    writer.add_scalar(f"loss/{name}", value, first + step)
            if leads and time.monotonic() - saved_at > SAVE_EVERY_S:
                state = {"done": first + step + 1, "model": model.state_dict(), "optimiser": optimiser.state_dict()}
                torch.save(state, content := io.BytesIO())
                write_whole(resume_file, content.getvalue())
                saved_at = time.monotonic()
        first += steps
    if first:  # each step finds out whether the one before it diverged, which leaves the last
        _gradients(objective, batch_at(rows, recipe, "mil", 0), "mil", f"{recipe.seed} last")
    model.eval()
    if writer:
        writer.close()


def _step(
    objective: Objective, optimiser: torch.optim.Optimizer, rows: Sequence[Row], phase: Phase, seed: str
) -> dict[str, float]:
    terms = _gradients(objective, rows, phase, seed)
    optimiser.step()
    objective.after_step()
    return terms


def _gradients(objective: Objective, rows: Sequence[Row], phase: Phase, seed: str) -> dict[str, float]:
    random = Random(f"{seed} {phase} {processes.rank()}")
    torch.manual_seed(random.getrandbits(63))
    model = objective.model.train()
    terms = objective.losses(rows, phase, random)
    model.zero_grad()
    loss = torch.stack(list(terms.values())).sum()
    loss.backward()
    processes.average_gradients(model)
    norm = torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
    check_finite(processes.summed(loss.detach()), norm)
    return {name: term.item() for name, term in terms.items()}


def check_finite(*tensors: torch.Tensor) -> None:
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise GroundingError("Training diverged. Lower --learning-rate or --ccl-learning-rate.")


def batch_at(rows: Sequence[Row], recipe: Recipe, phase: Phase, step: int) -> list[Row]:
    """This process's share of a step, from an endless run of shuffled epochs."""
    first = (step * processes.count() + processes.rank()) * recipe.batch_size
    places = (divmod(position, len(rows)) for position in range(first, first + recipe.batch_size))
    return [rows[_shuffled(len(rows), f"{recipe.seed} {phase} {epoch}")[place]] for epoch, place in places]


@lru_cache(maxsize=2)
def _shuffled(length: int, seed: str) -> list[int]:
    return Random(seed).sample(range(length), length)
