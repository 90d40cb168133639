"""IGN's label-free targets: a teacher's picks, on sentences that are also mirrored and given places.

The teacher has a rule for position words. It is used here only: at inference, the model reads them itself.
"""

from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from grounding.core.geometry import centre_size, iou, log_area
from grounding.core.trees import batched, mapped
from grounding.data.rows import Row
from grounding.models.config import Scales
from grounding.models.priors.composed import Both, PriorMedia
from grounding.models.priors.places import BoxShape
from grounding.models.priors.regions import findings_of
from grounding.models.ranking import Pair
from grounding.models.sequences import Padded
from grounding.proposals.graphs import spatial_graph
from grounding.proposals.regions import CROPPED, region_pair
from grounding.train.ccl import CclObjective, Target

# For each word, the weights of (x, y, distance from the middle, lower edge), each measured from the picture's centre.
PLACES = {
    **dict.fromkeys(("left", "leftmost"), (-8, 0, 0, 0)),
    **dict.fromkeys(("right", "rightmost"), (8, 0, 0, 0)),
    **dict.fromkeys(("top", "upper", "topmost"), (0, -8, 0, 0)),
    **dict.fromkeys(("bottom", "lower"), (0, 8, 0, 0)),
    **dict.fromkeys(("middle", "center", "centre"), (0, 0, -10, 0)),
    **dict.fromkeys(("front", "closest", "nearest", "foreground"), (0, 0, 0, 4)),
    **dict.fromkeys(("back", "background", "farthest", "furthest"), (0, 0, 0, -4)),
}
MIRRORED = {"left": "right", "right": "left", "leftmost": "rightmost", "rightmost": "leftmost"}
BEFORE = (
    "left, right, top, bottom, middle, center, leftmost, rightmost, far left, far right, front, back, closest, "
    "upper, lower, top left, top right, bottom left, bottom right"
).split(", ")
AFTER = (
    "on the left, on the right, on left, on right, left, right, at the top, at the bottom, on top, on bottom, "
    "in the middle, in middle, in the center, in the centre, in front, in the back, in the foreground, "
    "in the background, on the far left, on the far right, on the left side, on the right side, to the left, "
    "to the right, in the upper left, in the lower right, nearest to us, farthest away"
).split(", ")
GIVEN_A_PLACE = 0.5

START_WEIGHT, SUBJECT_WEIGHT, CROP_WEIGHT, AREA_WEIGHT, UNCROPPED = 1.2, 0.4, 1.0, 0.5, -1.0


def place_weights(words: tuple[str, ...]) -> Tensor:
    total = torch.zeros(4)
    for n, word in enumerate(words):
        relative = words[n + 1 : n + 2] == ("of",) and words[n - 1 : n] in (("in",), ("on",))  # "in front of the bar"
        garment = word == "top" and n > 0 and words[n - 1] not in ("on", "the", "at", "very", "left", "right", "from")
        if word in PLACES and word not in words[:n] and not relative and not (garment and "in" in words[:n]):
            total += torch.tensor(PLACES[word])
    return total


def teacher_logits(pair: Pair, scales: Scales) -> Tensor:
    """OWL-ViT, SigLIP on the crops, size, and the place that the sentence names: [T]."""
    h, a = batched([(pair.media.prior.features, mapped(lambda part: part[None], pair.sentence.prior))])
    start, thing, crop, cropped = (part[0, :, 0] for part in findings_of(h, a, scales))
    crop = torch.where(cropped > 0, crop - crop[:CROPPED].mean(), UNCROPPED)
    x, y = (centre_size(pair.extents)[:, :2] - 0.5).unbind(-1)
    place = torch.stack([x, y, x.abs(), pair.extents[:, 3] - 0.5], dim=-1) @ place_weights(pair.words)
    looks = START_WEIGHT * start + SUBJECT_WEIGHT * thing + CROP_WEIGHT * crop
    return looks + AREA_WEIGHT * log_area(pair.extents) + place


class RegionObjective(CclObjective):
    def pair(self, row: Row, sentence: str) -> Pair:
        return region_pair(self.source.photo(row.media), sentence, self.source, self.model.config)

    def taught_pair(self, row: Row, random: Random) -> tuple[Pair, Target]:
        pair = self.pair(row, row.sentence)
        if not PLACES.keys() & set(pair.words) and random.random() < GIVEN_A_PLACE:
            pair = self._placed(pair, random)
        if random.random() < 0.5:
            pair = self._mirrored(pair)
        choice = teacher_logits(pair, self.model.config.scales).softmax(0)
        return pair, Target(choice, quality=(iou(pair.extents, pair.extents) @ choice).clamp(0, 1))

    def _placed(self, pair: Pair, random: Random) -> Pair:
        """Only the words change. The frozen encoders barely notice a place, so their vectors are kept."""
        before, own = random.random() < 0.4, pair.sentence.network.vectors
        [place] = self.source.sentences([random.choice(BEFORE if before else AFTER)])
        at = int(pair.words[0] in ("a", "an", "the")) if before else len(pair.words)
        words = Padded.whole(torch.cat([own[:at], place.word_vectors, own[at:]]))
        return replace(
            pair, sentence=Both(words, pair.sentence.prior), words=pair.words[:at] + place.words + pair.words[at:]
        )

    def _mirrored(self, pair: Pair) -> Pair:
        vectors = pair.sentence.network.vectors.clone()
        for n, word in enumerate(pair.words):
            if word in MIRRORED:
                vectors[n] = self.source.sentences([MIRRORED[word]])[0].word_vectors[0]
        x1, y1, x2, y2 = pair.extents.unbind(-1)
        boxes = torch.stack([1 - x2, y1, 1 - x1, y2], dim=-1)
        image = pair.media.network._replace(boxes_xyxy=boxes, edges=spatial_graph(boxes))
        media = Both(image, PriorMedia(pair.media.prior.features, BoxShape.of(boxes)))
        words = tuple(MIRRORED.get(word, word) for word in pair.words)
        return Pair(media, Both(Padded.whole(vectors), pair.sentence.prior), boxes, words)
