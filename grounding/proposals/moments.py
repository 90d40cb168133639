"""A clip and a sentence as VGN reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.cues import EVENT_CUE_NAMES
from grounding.features.sources import Source
from grounding.features.steps import Steps
from grounding.models.ccl.layers import window_max
from grounding.models.ccl.vgn import Video
from grounding.models.config import ModelConfig
from grounding.models.priors.composed import Both, PriorMedia
from grounding.models.priors.moments import ClipLayout, EventQueries, Probes, WindowShape
from grounding.models.priors.occurrences import Intervals
from grounding.models.ranking import Pair
from grounding.models.sequences import Padded
from grounding.proposals import windows as proposals
from grounding.proposals.graphs import temporal_graph, with_order
from grounding.text.events import EventReading
from grounding.text.words import words_of


class Question(NamedTuple):
    words: tuple[str, ...]
    word_vectors: Tensor
    queries: EventQueries
    plural: bool  # whether any of several answers would be right

    @staticmethod
    def of(
        words: tuple[str, ...], word_vectors: Tensor, reading: EventReading, vectors: Sequence[Tensor]
    ) -> "Question":
        """`vectors` are of the thing and, if there is one, of the landmark."""
        cues = torch.tensor([float(getattr(reading, name) == value) for name, value in EVENT_CUE_NAMES])
        queries = EventQueries(vectors[0], vectors[-1] * bool(reading.landmark), cues)
        return Question(words, word_vectors, queries, plural=reading.plural or not cues.any())


def question_of(text: str, source: Source) -> Question:
    return questions_of([text], source)[0]


def questions_of(texts: Sequence[str], source: Source) -> list[Question]:
    readings = [read or EventReading(text) for text, read in zip(texts, source.event_readings(texts), strict=True)]
    vectors = source.sentences([part for each in readings for part in (each.thing, each.landmark or each.thing)])
    return [
        Question.of(words_of(text), source.word_vectors(text), reading, list(parts))
        for text, reading, parts in zip(texts, readings, vectors.split(2), strict=True)
    ]


def moment_pair(steps: Steps, question: Question, config: ModelConfig) -> Pair:
    return pair_of_windows(*windows_for(steps, question, config), question, config)


def windows_for(steps: Steps, question: Question, config: ModelConfig) -> tuple[Steps, Tensor]:
    """The steps as the model takes them, and its proposals."""
    if not config.paper_windows:
        return steps, proposals.shortlist(steps, *question.queries[:2])
    rate = config.steps_per_second
    steps = proposals.resampled(steps, rate) if rate else proposals.downsampled(steps)
    return steps, (proposals.paper_windows if config.clipped_windows else proposals.whole_windows)(len(steps))


def pair_of_windows(steps: Steps, windows: Tensor, question: Question, config: ModelConfig) -> Pair:
    edges, prior = temporal_graph(windows), PriorMedia()
    if config.encoders:
        features = probes(steps, windows, question.queries)
        layout = ClipLayout(window_shape(steps, windows, features.inside), Padded.whole(steps.vectors))
        edges, prior = with_order(edges, windows), PriorMedia(features, layout, Intervals.of(windows))
    video = Video(Padded.whole(steps.vectors), windows, edges, torch.ones(len(windows), dtype=torch.bool))
    relational = bool(question.queries.cues.any()) or not config.encoders
    words = Both(Padded.whole(question.word_vectors), question.queries if config.encoders else ())
    return Pair(Both(video, prior), words, steps.extents(windows), question.words, question.plural, relational)


def probes(steps: Steps, windows: Tensor, queries: EventQueries) -> Probes:
    first, end = windows.unbind(-1)
    reach = ((end - first) // 2).clamp(min=2)
    step, vectors = torch.arange(len(steps)), steps.vectors

    def mean_over(low: Tensor, high: Tensor) -> Tensor:
        covered = (step >= low[:, None]) & (step < high[:, None])
        return covered / covered.sum(1, keepdim=True).clamp(min=1)

    def at(places: Tensor) -> Tensor:
        return vectors.index_select(0, places)  # the gradient of `vectors[places]` is summed in no fixed order

    inside = mean_over(first, end)
    before = (inside - mean_over(first - reach, first)) * (first > 0)[:, None]
    after = (inside - mean_over(end, end + reach)) * (end < len(steps))[:, None]
    width = (end - first)[:, None]
    contrast = (inside - 1 / len(steps)) * width * proposals.contrast_weight(width, len(steps))
    similarities = torch.stack([queries.thing, queries.landmark]) @ vectors.T
    fit = similarities[(inside @ similarities.T).argmax(1) * queries.landmark.any()]  # to the part that it is nearer to
    contrast, inside_mean, before, after = torch.stack([contrast, inside, before, after]) @ vectors
    return Probes(
        contrast,
        inside_mean,
        before,
        after,
        weakest=at(fit.masked_fill(inside == 0, torch.inf).argmin(1)),
        at_start=at(first) - at((first - 1).clamp(min=0)),
        at_end=at(end - 1) - at(end.clamp(max=len(steps) - 1)),
    )


def window_shape(steps: Steps, windows: Tensor, means: Tensor) -> WindowShape:
    n, width = len(steps), (windows[:, 1:] - windows[:, :1]).float()
    backdrop = steps.vectors.mean(0)
    novelty, change = proposals.novelty(steps), F.pad(steps.change[1:], (1, 1))
    interior = torch.stack([windows[:, 0] + (width[:, 0] > 1), windows[:, 1]], dim=-1)
    sharpest_inside = window_max(novelty[None, :-1, None], interior[None])[0] * (width > 1)
    return WindowShape(
        log_length=width.log() / 2 - 1,
        share_of_clip=width / n,
        log_clip_length=torch.full_like(width, n / 30).log(),
        at_clip_ends=(windows == torch.tensor([0, n])).float(),
        novelty_at_ends=4 * novelty[windows],
        change_at_ends=6 * change[windows],
        sharpest_inside=4 * sharpest_inside,
        variety=8 * (1 - means.norm(dim=-1, keepdim=True)),
        distance_from_backdrop=2 * (means - backdrop).norm(dim=-1, keepdim=True),
        backdrop_contrast=3 * proposals.contrast(steps.vectors @ backdrop, windows)[:, None],
        clip_variety=8 * (1 - backdrop.norm()).expand_as(width),
        clip_novelty=(8 * novelty.mean()).expand_as(width),
    )
