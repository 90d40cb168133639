"""One model from rows to a checkpoint: encode, fit, calibrate, save."""

import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from random import Random

import torch

from grounding.core.errors import GroundingError
from grounding.core.files import writing_to
from grounding.core.tasks import MODEL_NAMES, Task
from grounding.data.rows import Row
from grounding.encoders.runtime import Runtime
from grounding.encoders.settings import EncoderSettings
from grounding.features.sources import Source
from grounding.models import storage
from grounding.models.building import Model, build
from grounding.models.config import ModelConfig
from grounding.models.priors.composed import ProposalModel
from grounding.models.priors.moments import MomentPrior
from grounding.models.priors.objects import DetectorPrior, ObjectModel
from grounding.models.priors.regions import RegionPrior
from grounding.models.storage import Provenance
from grounding.train import loop, processes
from grounding.train.certainty import fit_certainty
from grounding.train.moments import MomentObjective, set_usual_sentence
from grounding.train.objective import Objective
from grounding.train.objects import ObjectsObjective, set_nouns
from grounding.train.preparation import chosen_rows, data_digest, encode_rows
from grounding.train.recipe import Recipe
from grounding.train.regions import RegionObjective, set_palettes

HELD_OUT_SHARE = 0.15
MOST_HELD_OUT = 100  # files


def train(
    task: Task,
    rows: Sequence[Row],
    source: Source,
    recipe: Recipe,
    out: Path,
    provenance: Provenance,
    val_rows: Sequence[Row] = (),
) -> Path:
    """Trains one model into `out`, and returns its checkpoint's path."""
    _check(task, recipe, source.settings)
    recipe = replace(recipe, ccl_epochs=0) if task == "objects" else recipe
    rows, path = chosen_rows(task, rows, recipe), storage.path_in(out, task)
    provenance = replace(provenance, data_digest=data_digest(rows, source))
    _check_destination(path, task, provenance)
    rows, visual_dim = encode_rows(task, rows, source, recipe)
    learnt_from, held_out = _split(rows, recipe.seed)

    model = new_model(task, recipe, source, rows, visual_dim)
    objective = objective_for(model, source, learnt_from, recipe)
    run = hashlib.sha256(repr((model.config, recipe, processes.count(), provenance.data_digest)).encode()).hexdigest()[
        :12
    ]
    resume_file = out / "resume" / f"{MODEL_NAMES[task]}-{run}.pt"
    loop.fit(objective, learnt_from, recipe, resume_file, out / "tensorboard" / f"{MODEL_NAMES[task]}-{run}")

    if processes.rank() == 0:
        objective.calibrate(held_out)
        if isinstance(model, ProposalModel):
            fit_certainty(model, val_rows, source)
        loop.check_finite(*model.state_dict().values())
        _check_destination(path, task, provenance)  # another run may have finished meanwhile
        files = len({row.media for row in rows})
        storage.save(model, replace(provenance, pairs=len(rows), media_files=files, recipe=asdict(recipe)), path)
        resume_file.unlink(missing_ok=True)
    return path


def new_model(task: Task, recipe: Recipe, source: Source, rows: Sequence[Row], visual_dim: int) -> Model:
    word_dim = source.word_vectors(rows[0].sentence).shape[1]
    shared = {name: getattr(recipe, name) for name in ("hidden", "dropout", "top_n", "bank_size", "paper_windows")}
    config = ModelConfig(task, source.settings, visual_dim, word_dim, finite_classes=bool(recipe.classes), **shared)
    torch.manual_seed(recipe.seed % 2**64)
    model = build(config)
    if isinstance(model.prior, RegionPrior):
        set_palettes(model.prior, source)
    if isinstance(model.prior, DetectorPrior):
        set_nouns(model.prior, source)
    if isinstance(model.prior, MomentPrior):
        set_usual_sentence(model.prior, source, rows)
    return model.to(Runtime.best().device)


def objective_for(model: Model, source: Source, rows: Sequence[Row], recipe: Recipe) -> Objective:
    if isinstance(model, ObjectModel):
        return ObjectsObjective(model, source, recipe)
    return (MomentObjective if model.config.task == "moment" else RegionObjective)(model, source, rows, recipe)


def _check(task: Task, recipe: Recipe, encoders: EncoderSettings | None) -> None:
    if recipe.hidden % 2 or recipe.dropout >= 1 or recipe.momentum > 1 or not 0 < recipe.found_prior < 1:
        raise GroundingError("--hidden must be even, and --dropout, --momentum and --found-prior between 0 and 1.")
    if not (recipe.mil_weight or recipe.target_weight):
        raise GroundingError("With --mil-weight and --target-weight both 0 there is nothing to learn from.")
    if encoders is None and (recipe.target_weight or (task == "moment" and not recipe.paper_windows)):
        raise GroundingError(
            "Stored features have no zero-shot score to make targets or windows with. Use --preset paper."
        )


def _check_destination(path: Path, task: Task, provenance: Provenance) -> None:
    with writing_to(str(path.parent)):
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    if path.exists() and storage.load(path, task)[1].data_digest != provenance.data_digest:
        raise GroundingError(f"{path} was trained on other data, and would be lost. Give another --out, or delete it.")


def _split(rows: list[Row], seed: int) -> tuple[list[Row], list[Row]]:
    """Rows to learn from, and rows to calibrate on. A tiny set has to serve as both."""
    files = list(dict.fromkeys(row.media for row in rows))
    count = min(MOST_HELD_OUT, round(HELD_OUT_SHARE * len(files)))
    if count < 4:
        return rows, rows
    held_out = set(Random(seed).sample(files, count))
    return [row for row in rows if row.media not in held_out], [row for row in rows if row.media in held_out]
