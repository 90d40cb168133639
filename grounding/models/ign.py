"""The Image Grounding Network of the CCL paper, section 3.4."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from grounding.encoders.phrases import subject
from grounding.features.boxes import OWL_OFFSET
from grounding.features.sources import PhotoFeatures, Source
from grounding.geometry import centre_size, distinct_best, size
from grounding.models.calibration import Calibration
from grounding.models.config import ModelConfig
from grounding.models.graphs import SPATIAL_TYPES, spatial_graph
from grounding.models.layers import GatedGraphConvolution
from grounding.models.network import Fused, ProposalNetwork, Scores, Vectors, dot
from grounding.models.pairs import Batch, Pair

SHORTLIST = 36
CROPPED = 6  # boxes that SigLIP looks at as well; each costs about an eighth of the detector
AREA_PRIOR = 0.4  # OWL-ViT favours small boxes, and people mostly ask about large things
SPATIAL_WIDTH = 8
CROP_SCALE = 40.0
NOTHING = -10.0  # OWL-ViT's logit for no match. h is measured from it, so that a blank h matches nothing.


def spatial_features(boxes_xyxy: Tensor) -> Tensor:
    """The paper's [x, y, w, h], then the distances from the middle, the lower edge and log area; all near -1..1."""
    paper = 2 * centre_size(boxes_xyxy) - 1
    rest = [2 * boxes_xyxy[..., 3:] - 1, log_area(boxes_xyxy)[..., None] / 2 + 1]
    return torch.cat([paper, 2 * paper[..., :2].abs() - 1, *rest], dim=-1)


def log_area(boxes_xyxy: Tensor) -> Tensor:
    return size(boxes_xyxy).clamp(min=1e-4).log()


def region_pair(photo: PhotoFeatures, text: str, source: Source, config: ModelConfig) -> Pair:
    """The best 36 distinct boxes for the sentence, or all of a stored file's regions."""
    [sentence], boxes = source.sentences([text]), photo.boxes
    queries = source.queries([text, subject(text)])
    if config.zero_shot:
        logits = boxes.logits(queries).mean(0).masked_fill(size(boxes.boxes_xyxy) < 1e-5, -torch.inf)
        kept = distinct_best(boxes.boxes_xyxy, logits, 0.5, SHORTLIST)
        kept = kept[(logits + AREA_PRIOR * log_area(boxes.boxes_xyxy))[kept].argsort(descending=True, stable=True)]
        crops = photo.crops(kept[:CROPPED].tolist())
        # (cosine + shift) x scale as one dot product: the box carries its shift, and each query ends in a 1.
        vectors = torch.cat([boxes.vectors[kept], boxes.shift[kept, None]], dim=-1) * boxes.scale[kept, None]
        vectors[:, -1] -= NOTHING
        frozen = torch.cat([vectors, F.pad(crops, (0, 0, 0, len(kept) - len(crops)))], dim=-1)
        queries = F.pad(queries, (0, 1), value=1)
    else:
        kept = torch.arange(len(boxes.vectors))
        frozen = torch.zeros(len(kept), 0)
    extents, order = boxes.boxes_xyxy[kept], torch.arange(len(kept))
    return Pair(
        extents=extents,
        visual=boxes.vectors[kept],
        frozen=frozen,
        geometry=spatial_features(extents),
        edges=spatial_graph(extents),
        windows=torch.stack([order, order + 1], dim=-1),
        sentence=sentence,
        query=torch.cat([queries.flatten(), sentence.vector]),
    )


def region_similarities(frozen: Tensor, query: Tensor, visual_dim: int) -> tuple[Tensor, Tensor]:
    """OWL-ViT's mean logit for the sentence and its subject; for the subject alone; SigLIP's for the crop: [B, T, 3].

    Also whether each box has a crop at all: [B, T, 1].
    """
    box, crop = frozen[:, :, None].tensor_split([visual_dim + 1], dim=-1)
    sentence, thing, siglip = query.tensor_split([visual_dim + 1, 2 * (visual_dim + 1)], dim=-1)
    detector = torch.cat([dot(box, (sentence + thing) / 2), dot(box, thing)], dim=-1) + NOTHING + OWL_OFFSET
    return torch.cat([detector, CROP_SCALE * dot(crop, siglip)], dim=-1), crop.detach().norm(dim=-1)


class IGN(ProposalNetwork):
    edge_types = len(SPATIAL_TYPES)
    directed = True

    def __init__(self, config: ModelConfig) -> None:
        hidden, box, crop = (
            config.hidden,
            (config.visual_dim + 1) * config.zero_shot,
            config.word_dim * config.zero_shot,
        )
        super().__init__(config, frozen_width=box + crop, query_width=2 * box + crop, relation_width=2 * hidden)
        self.region_encoder = nn.Sequential(nn.Linear(config.visual_dim, hidden), nn.Tanh(), nn.Dropout(config.dropout))
        self.fusion = nn.Linear(2 * hidden, hidden)
        self.match = nn.Linear(4, hidden)
        self.asked_place, self.place = nn.Linear(hidden, hidden), nn.Linear(SPATIAL_WIDTH, hidden)
        self.graph = GatedGraphConvolution(hidden, self.edge_types)
        self.spatial = nn.Linear(SPATIAL_WIDTH, hidden)
        self.calibration = Calibration([1.0, 0.0], 0.0)

    def encode_proposals(self, batch: Batch) -> Tensor:
        return self.region_encoder(batch.visual)

    def interact(self, h: Vectors, a: Vectors, geometry: Tensor) -> Fused:
        if self.config.zero_shot:
            similarities, cropped = region_similarities(h.frozen, a.frozen, self.config.visual_dim)
        else:
            similarities, cropped = geometry.new_zeros(*geometry.shape[:2], 4).split(3, dim=-1)
        fused = self.fusion(torch.cat([h.learned, a.learned], dim=-1))  # l = W [h; c] + b
        # A sum cannot say "left, if the sentence says left". This product is where position words are learnt.
        placement = self.asked_place(a.learned) * self.place(geometry)
        return Fused(fused + placement + self.match(torch.cat([similarities, cropped], dim=-1)), similarities)

    def relate(self, features: Tensor, geometry: Tensor, edges: Tensor) -> Tensor:
        spatial = self.spatial(geometry).expand_as(features)
        return torch.cat([self.graph(features, edges), spatial], dim=-1)  # p = [x; W h^s]

    def evidence(self, scores: Scores) -> Tensor:
        """The box's score, and SigLIP's second opinion on its crop."""
        return torch.stack([scores.logits, scores.fused.similarities[..., 2]], dim=-1)
