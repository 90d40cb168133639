"""The one place where training reads labels: those of `--val`, for the few constants of `certainty`."""

from collections.abc import Sequence

import torch
from tqdm import tqdm

from grounding.answers.regions import PhotoCase
from grounding.core.errors import GroundingError, SetupError
from grounding.data.rows import Row
from grounding.evaluate.metrics import BOX_THRESHOLD, overlaps
from grounding.features.sources import Source
from grounding.models.priors.composed import ProposalModel
from grounding.models.ranking import Ranking, rank
from grounding.proposals.moments import moment_pair, question_of

FEWEST_OF_EACH = 20  # right and wrong answers


def fit_certainty(model: ProposalModel, rows: Sequence[Row], source: Source) -> None:
    """With too few labels it stays unfitted, and the bundled constants are used."""
    right: list[torch.Tensor] = []
    wrong: list[torch.Tensor] = []
    truths = [(row, row.labels.box or row.labels.moment) for row in rows if row.labels]
    truths = [(row, truth) for row, truth in truths if truth or (row.labels and row.labels.absent)]
    for row, truth in tqdm(truths, "Certainty", disable=not truths):
        try:
            ranking = _ranked(model, row, source)
        except SetupError:
            raise
        except GroundingError:  # scoring reports it
            continue
        is_right = truth and overlaps([ranking.best()[0][0]], truth)[0] > BOX_THRESHOLD
        (right if is_right else wrong).append(ranking.signs_of_certainty)
    if min(len(right), len(wrong)) >= FEWEST_OF_EACH:
        model.certainty.fit(torch.stack(right), torch.stack(wrong), len(right) / (len(right) + len(wrong)))


def _ranked(model: ProposalModel, row: Row, source: Source) -> Ranking:
    if model.config.task == "region":
        return PhotoCase(model, source, row.media, row.sentence).ranking
    steps = source.clip(row.media).steps(segment=row.segment)
    return rank(model, moment_pair(steps, question_of(row.sentence, source), model.config))
