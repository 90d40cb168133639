"""One model from rows to a checkpoint: encode, fit, calibrate, save."""

import copy
import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from random import Random

import torch

from grounding.core.errors import GroundingError
from grounding.core.files import writing_to
from grounding.core.tasks import MODEL_NAMES, Task
from grounding.data.rows import Row
from grounding.encoders.runtime import Runtime
from grounding.encoders.settings import EncoderSettings
from grounding.features.sources import EncodedSource, Source
from grounding.models import storage
from grounding.models.building import Model, build
from grounding.models.config import ModelConfig
from grounding.models.priors.moments import MomentPrior
from grounding.models.priors.objects import DetectorPrior, ObjectModel
from grounding.models.priors.regions import RegionPrior
from grounding.models.ranking import rank
from grounding.models.storage import Provenance
from grounding.train import loop, processes
from grounding.train.ccl import CclObjective
from grounding.train.certainty import fit_certainty
from grounding.train.comparison import compared
from grounding.train.moments import MomentObjective, set_usual_sentence
from grounding.train.new_words import new_words, with_entries
from grounding.train.objective import Objective
from grounding.train.objects import ObjectsObjective, set_nouns
from grounding.train.preparation import chosen_rows, data_digest, encode_rows
from grounding.train.recipe import BUILT_IN, Recipe
from grounding.train.regions import RegionObjective, set_palettes
from grounding.train.stand_ins import named_slots
from grounding.train.start import Start

HELD_OUT_SHARE = 0.15
MOST_HELD_OUT = 100  # files
FEWEST_TO_RECALIBRATE = 40  # on fewer, the starting point's own chances are the better guess


def train(
    task: Task,
    rows: Sequence[Row],
    source: Source,
    recipe: Recipe,
    out: Path,
    provenance: Provenance,
    val_rows: Sequence[Row] = (),
    start: Start | None = None,
) -> Path:
    """Trains one model into `out`, and returns its checkpoint's path."""
    check(task, recipe, source.settings)
    recipe = replace(recipe, ccl_epochs=0) if task == "objects" else recipe
    rows, path = chosen_rows(task, rows, recipe), storage.path_in(out, task)
    provenance = replace(start.passed_on(provenance) if start else provenance, data_digest=data_digest(rows, source))
    _check_destination(path, task, provenance)
    rows, visual_dim = encode_rows(task, rows, source, recipe)
    learnt_from, held_out = _split(rows, recipe.seed)

    first = starting_model(task, recipe, source, rows, visual_dim, start)
    reworded = with_new_words(first, learnt_from, source, recipe)
    model = copy.deepcopy(reworded)
    objective = objective_for(model, source, learnt_from, recipe)
    settings = (model.config, recipe, processes.count(), provenance.data_digest, start and start.digest)
    run = f"{MODEL_NAMES[task]}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:12]}"
    resume_file = out / "resume" / f"{run}.pt"
    loop.fit(objective, learnt_from, recipe, resume_file, out / "tensorboard" / run)

    if processes.rank() == 0:
        _finish(objective, held_out, val_rows, start)
        loop.check_finite(*model.state_dict().values())
        _check_destination(path, task, provenance)  # another run may have finished meanwhile
        files = len({row.media for row in rows})
        storage.save(model, replace(provenance, pairs=len(rows), media_files=files, recipe=asdict(recipe)), path)
        resume_file.unlink(missing_ok=True)
        before, between, after = (objective_for(each, source, held_out, recipe) for each in (first, reworded, model))
        processes.say(compared(before, between, after, held_out, start.name if start else "the untrained one"))
        if held_out is learnt_from:
            processes.say("There were too few files to hold any out, so it has seen those pairs.")
    return path


def _finish(objective: Objective, held_out: Sequence[Row], val_rows: Sequence[Row], start: Start | None) -> None:
    """Fits the chances, and names the banks' slots."""
    model, recipe, source = objective.model, objective.recipe, objective.source
    if start and len({row.media for row in held_out}) < FEWEST_TO_RECALIBRATE:
        priors = torch.tensor([start.provenance.recipe.get("found_prior", recipe.found_prior), recipe.found_prior])
        model.presence.bias += float(priors.logit().diff())
    else:
        objective.calibrate(held_out)
    if isinstance(objective, CclObjective):
        fit_certainty(objective.model, val_rows, source)
        if source.settings:
            ranking = rank(objective.model, objective.pair(held_out[0], held_out[0].sentence))
            model.config = replace(model.config, stand_ins=named_slots(ranking, source))


def starting_model(
    task: Task, recipe: Recipe, source: Source, rows: Sequence[Row], visual_dim: int, start: Start | None = None
) -> Model:
    word_dim = source.word_vectors(rows[0].sentence).shape[1]
    if start:
        if (widths := (start.model.config.visual_dim, start.model.config.word_dim)) != (visual_dim, word_dim):
            raise GroundingError(
                f"The features and words are {visual_dim} and {word_dim} wide, but {start.name} reads "
                f"{widths[0]} and {widths[1]}. Use --init none."
            )
        return copy.deepcopy(start.model).to(Runtime.best().device)
    shared = {name: getattr(recipe, name) for name in BUILT_IN}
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


def with_new_words(model: Model, rows: Sequence[Row], source: Source, recipe: Recipe) -> Model:
    found = new_words(model.config.task, rows, _reading_for(model, source), recipe) if source.settings else iter(())
    if entries := list(islice(found, recipe.new_words)):
        processes.say(f"Learnt the new words: {', '.join(entry.word for entry in entries)}.")
    return with_entries(model, entries)


def _reading_for(model: Model, source: Source) -> Source:
    return EncodedSource(source.encoders, model.glossary) if isinstance(source, EncodedSource) else source


def objective_for(model: Model, source: Source, rows: Sequence[Row], recipe: Recipe) -> Objective:
    source = _reading_for(model, source)
    if isinstance(model, ObjectModel):
        return ObjectsObjective(model, source, recipe)
    return (MomentObjective if model.config.task == "moment" else RegionObjective)(model, source, rows, recipe)


def check(task: Task, recipe: Recipe, encoders: EncoderSettings | None) -> None:
    if recipe.hidden % 2 or recipe.dropout >= 1 or recipe.momentum > 1 or not 0 < recipe.found_prior < 1:
        raise GroundingError("--hidden must be even, and --dropout, --momentum and --found-prior between 0 and 1.")
    if not (recipe.mil_weight or recipe.target_weight):
        raise GroundingError("With --mil-weight and --target-weight both 0 there is nothing to learn from.")
    if recipe.ccl_epochs and not (recipe.rank_weight or recipe.consistency_weight or recipe.ccl_keeps_mil):
        raise GroundingError("With --rank-weight and --consistency-weight both 0, CCL has no loss. Use --ccl-epochs 0.")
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
