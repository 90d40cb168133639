"""A photo and a sentence as IGN reads them."""

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.geometry import distinct_best, log_area
from grounding.core.trees import Tree
from grounding.features.boxes import Boxes
from grounding.features.sentences import Sentence
from grounding.features.sources import PhotoFeatures, Source
from grounding.models.ccl.ign import Image
from grounding.models.config import ModelConfig, Scales
from grounding.models.priors.composed import Both, PriorMedia
from grounding.models.priors.places import BoxShape
from grounding.models.priors.regions import BoxFeatures, BoxQueries
from grounding.models.ranking import Pair
from grounding.models.sequences import Padded
from grounding.proposals.graphs import spatial_graph
from grounding.text.phrases import subject

SHORTLIST = 36
CROPPED = 6  # boxes that SigLIP looks at as well; each costs about an eighth of the detector
AREA_PRIOR = 0.4  # OWL-ViT favours small boxes, and people mostly ask about large things


def region_pair(photo: PhotoFeatures, text: str, source: Source, config: ModelConfig) -> Pair:
    """The best 36 distinct boxes for the sentence, or all of a stored file's regions."""
    [sentence] = source.sentences([text])
    if not config.encoders:
        return pair_of_boxes(photo.boxes, sentence)
    queries = source.queries([text, subject(text)])
    logits = photo.boxes.mean_logits(queries)
    kept = distinct_best(photo.boxes.boxes_xyxy, logits, 0.5, SHORTLIST)
    kept = kept[(logits + AREA_PRIOR * log_area(photo.boxes.boxes_xyxy))[kept].argsort(descending=True, stable=True)]
    boxes, crops = photo.boxes.only(kept), photo.crops(kept[:CROPPED].tolist())
    return pair_of_boxes(boxes, sentence, box_features(boxes, crops, config.scales), box_queries(queries, sentence))


def pair_of_boxes(boxes: Boxes, sentence: Sentence, features: Tree = (), queries: Tree = ()) -> Pair:
    extents = boxes.boxes_xyxy
    image = Image(boxes.vectors, extents, spatial_graph(extents), torch.ones(len(extents), dtype=torch.bool))
    media = Both(image, PriorMedia(features, BoxShape.of(extents)))
    return Pair(media, Both(Padded.whole(sentence.word_vectors), queries), extents, sentence.words)


def box_features(boxes: Boxes, crops: Tensor, scales: Scales) -> BoxFeatures:
    """(cosine + shift) x scale as one dot product: the box carries its shift, and each query ends in a 1."""
    offset = boxes.shift * boxes.scale - scales.no_match
    detector = torch.cat([boxes.vectors * boxes.scale[:, None], offset[:, None]], dim=-1)
    return BoxFeatures(detector, F.pad(crops, (0, 0, 0, len(detector) - len(crops))))


def box_queries(queries: Tensor, sentence: Sentence) -> BoxQueries:
    whole, thing = F.pad(queries, (0, 1), value=1)
    return BoxQueries(whole, thing, sentence.vector)
