"""A clip and a sentence as VGN reads them."""

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.features.sentences import Sentence
from grounding.features.steps import Steps
from grounding.models.ccl.layers import window_max
from grounding.models.ccl.vgn import Video
from grounding.models.config import ModelConfig
from grounding.models.priors.composed import Both, PriorMedia
from grounding.models.priors.moments import ClipLayout, Probes, WindowShape
from grounding.models.ranking import Pair
from grounding.models.sequences import Padded
from grounding.proposals import windows as proposals
from grounding.proposals.graphs import temporal_graph


def moment_pair(steps: Steps, sentence: Sentence, config: ModelConfig) -> Pair:
    if not config.paper_windows:
        return pair_of_windows(steps, proposals.shortlist(steps, sentence.vector), sentence, config)
    steps = proposals.downsampled(steps)
    return pair_of_windows(steps, proposals.paper_windows(len(steps)), sentence, config)


def pair_of_windows(steps: Steps, windows: Tensor, sentence: Sentence, config: ModelConfig) -> Pair:
    video = Video(
        Padded.whole(steps.vectors), windows, temporal_graph(windows), torch.ones(len(windows), dtype=torch.bool)
    )
    prior = _for_prior(steps, windows) if config.encoders else PriorMedia()
    words = Both(Padded.whole(sentence.word_vectors), sentence.vector)
    return Pair(Both(video, prior), words, steps.edges_s[windows], sentence.words)


def _for_prior(steps: Steps, windows: Tensor) -> PriorMedia:
    features = probes(steps, windows)
    return PriorMedia(features, ClipLayout(window_shape(steps, windows, features.inside), Padded.whole(steps.vectors)))


def probes(steps: Steps, windows: Tensor) -> Probes:
    first, end = windows.unbind(-1)
    reach = ((end - first) // 2).clamp(min=2)
    step = torch.arange(len(steps))

    def mean_over(low: Tensor, high: Tensor) -> Tensor:
        covered = (step >= low[:, None]) & (step < high[:, None])
        return covered / covered.sum(1, keepdim=True).clamp(min=1)

    inside = mean_over(first, end)
    before = (inside - mean_over(first - reach, first)) * (first > 0)[:, None]
    after = (inside - mean_over(end, end + reach)) * (end < len(steps))[:, None]
    width = (end - first)[:, None]
    contrast = (inside - 1 / len(steps)) * width * proposals.contrast_weight(width, len(steps))
    return Probes(*torch.stack([contrast, inside, before, after]) @ steps.vectors)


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
