"""IGN's label-free targets: a teacher's picks, on sentences that are also mirrored and given places.

The teacher has a rule for position words. It is used here only: at inference, the network reads them itself.
"""

from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from grounding.data.rows import Row
from grounding.features.sentences import Sentence
from grounding.geometry import centre_size, iou
from grounding.models import ign
from grounding.models.graphs import spatial_graph
from grounding.models.pairs import Pair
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


def teacher_logits(pair: Pair) -> Tensor:
    """OWL-ViT, SigLIP on the crops, size, and the place that the sentence names: [T]."""
    similarities, cropped = ign.region_similarities(pair.frozen[None], pair.query[None, None], pair.visual.shape[1])
    start, thing, crop = similarities[0].unbind(-1)
    crop = torch.where(cropped[0, :, 0] > 0, crop - crop[: ign.CROPPED].mean(), UNCROPPED)
    x, y = (centre_size(pair.extents)[:, :2] - 0.5).unbind(-1)
    place = torch.stack([x, y, x.abs(), pair.extents[:, 3] - 0.5], dim=-1) @ place_weights(pair.sentence.words)
    looks = START_WEIGHT * start + SUBJECT_WEIGHT * thing + CROP_WEIGHT * crop
    return looks + AREA_WEIGHT * ign.log_area(pair.extents) + place


class RegionObjective(CclObjective):
    def pair(self, row: Row, sentence: str) -> Pair:
        return ign.region_pair(self.source.photo(row.media), sentence, self.source, self.network.config)

    def taught_pair(self, row: Row, random: Random) -> tuple[Pair, Target]:
        pair = self.pair(row, row.sentence)
        if not PLACES.keys() & set(pair.sentence.words) and random.random() < GIVEN_A_PLACE:
            pair = replace(pair, sentence=self._placed(pair.sentence, random))
        if random.random() < 0.5:
            pair = self._mirrored(pair)
        choice = teacher_logits(pair).softmax(0)
        return pair, Target(choice, quality=(iou(pair.extents, pair.extents) @ choice).clamp(0, 1))

    def _placed(self, sentence: Sentence, random: Random) -> Sentence:
        """Only the words change. The frozen encoders barely notice a place, so their vectors are kept."""
        before = random.random() < 0.4
        [place] = self.source.sentences([random.choice(BEFORE if before else AFTER)])
        at = int(sentence.words[0] in ("a", "an", "the")) if before else len(sentence.words)
        vectors = torch.cat([sentence.word_vectors[:at], place.word_vectors, sentence.word_vectors[at:]])
        return Sentence(sentence.words[:at] + place.words + sentence.words[at:], vectors, sentence.vector)

    def _mirrored(self, pair: Pair) -> Pair:
        words, vectors = pair.sentence.words, pair.sentence.word_vectors.clone()
        for n, word in enumerate(words):
            if word in MIRRORED:
                vectors[n] = self.source.sentences([MIRRORED[word]])[0].word_vectors[0]
        x1, y1, x2, y2 = pair.extents.unbind(-1)
        boxes = torch.stack([1 - x2, y1, 1 - x1, y2], dim=-1)
        return replace(
            pair,
            extents=boxes,
            geometry=ign.spatial_features(boxes),
            edges=spatial_graph(boxes),
            sentence=Sentence(tuple(MIRRORED.get(word, word) for word in words), vectors, pair.sentence.vector),
        )
