"""A photo as a value that encodes itself on demand, once. Make one and ask it many questions."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from grounding.core import turns
from grounding.core.extents import Box
from grounding.core.files import content_digest
from grounding.encoders import relevance
from grounding.encoders.owlvit import DETECTION_WORK
from grounding.encoders.runtime import Arrays
from grounding.features.boxes import Boxes, squashed
from grounding.features.encoders import Encoders
from grounding.media import isolation
from grounding.media.checks import check_file
from grounding.media.photo import Picture, read_photo

WHOLE: Box = (0, 0, 1, 1)
PANORAMA_ASPECT = 2.5  # squashed to a square, its things are too thin to know
FINE_FROM = 1100  # pixels on the longer side; a smaller photo has no detail that one pass misses
TILES_ACROSS, MOST_TILES, TILE_OVERLAP = 3, 12, 0.25
ZOOM_REACH = 2  # from a box's centre, in its longer sides
CUT_WITHIN = 0.01  # of a tile's edge


class Photo:
    """`tiles` are parts that the detector looks at besides the whole, as fractions of the picture.

    The `hidden` parts, in pixels, are painted grey before any encoder sees them.
    """

    def __init__(
        self, path: Path, encoders: Encoders, tiles: tuple[Box, ...] = (), hidden: tuple[Box, ...] = ()
    ) -> None:
        check_file(path)
        self.path, self.encoders, self.digest = path, encoders, content_digest(path)
        self.tiles, self.hidden = tiles, hidden
        self._picture: Picture | None = None
        self._key = (encoders.owlvit.picture_key, self.digest, *hidden)
        whole = encoders.cache.one(("photo boxes", *self._key), lambda: self._detect([WHOLE])[0])
        self.size = (int(whole["size"][0]), int(whole["size"][1]))
        found = zip(tiles, encoders.cache.each(("tile boxes", *self._key), tiles, self._detect), strict=True)
        parts = [_placed(Boxes.from_arrays(arrays), tile) for tile, arrays in ((WHOLE, whole), *found)]
        self.boxes = Boxes(*map(torch.cat, zip(*(boxes for boxes, _ in parts), strict=True)))
        self._patch_of_box = torch.cat([patches for _, patches in parts])
        self._view_of_box = torch.cat([torch.full_like(patches, n) for n, (_, patches) in enumerate(parts)])

    @property
    def is_panorama(self) -> bool:
        return max(self.size) > PANORAMA_ASPECT * min(self.size)

    def closer(self) -> "Photo | None":
        """The same photo seen in tiles as well, if that could show more."""
        if self.tiles or not (self.is_panorama or max(self.size) >= FINE_FROM):
            return None
        if self.is_panorama:
            counts = [min(MOST_TILES, math.ceil(side / min(self.size))) for side in self.size]
        else:
            counts = [TILES_ACROSS, TILES_ACROSS]
        tiles = tuple((x1, y1, x2, y2) for (x1, x2), (y1, y2) in product(*map(_overlapping_parts, counts)))
        return Photo(self.path, self.encoders, tiles, self.hidden)

    def zoomed(self, boxes_xyxy: Sequence[Sequence[float]]) -> "Photo":
        """The same again, with a tile round each box. Their edges are rounded, so that other questions share them."""
        around = []
        for x1, y1, x2, y2 in boxes_xyxy:
            x, y, reach = (x1 + x2) / 2, (y1 + y2) / 2, ZOOM_REACH * max(x2 - x1, y2 - y1, 0.02)
            around.append(tuple(np.clip([x - reach, y - reach, x + reach, y + reach], 0, 1).round(2).tolist()))
        return Photo(self.path, self.encoders, (*self.tiles, *dict.fromkeys(around)), self.hidden)

    @property
    def picture(self) -> Picture:
        # Not a cached_property: before Python 3.12 those share one lock, and every photo would wait for the slowest.
        if self._picture is None:
            side = self.encoders.owlvit.settings.photo_side * (3 if self.tiles else 1)
            self._picture = turns.PHOTOS.once(lambda: isolation.call(read_photo, self.path, side, self.hidden))
        return self._picture

    def crops(self, box_numbers: Sequence[int]) -> Tensor:
        """SigLIP's vector for what is inside each box: [len(box_numbers), D]."""
        siglip = self.encoders.siglip

        def encode(missing: list[int]) -> list[Arrays]:
            pictures = squashed(self.picture.pixels, self.boxes.boxes_xyxy[missing].tolist(), siglip.settings.crop_side)
            return [{"crop": crop} for crop in turns.PHOTOS.in_turn(siglip.embed_each(pictures), 0)]

        key = ("crops", siglip.picture_key, *self._key, *self.tiles)
        return torch.stack([arrays["crop"] for arrays in self.encoders.cache.each(key, box_numbers, encode)]).float()

    def relevance(self, number: int, on_box: Sequence[Tensor], on_crop: Tensor) -> list[tuple[Box, Tensor]]:
        """Gradients on one box's vector, shift and scale, and on its crop, as grids of patches with their places."""
        siglip, owlvit, patch = self.encoders.siglip, self.encoders.owlvit, int(self._patch_of_box[number])
        view, box = (WHOLE, *self.tiles)[self._view_of_box[number]], tuple(self.boxes.boxes_xyxy[number].tolist())
        [seen] = squashed(self.picture.pixels, [view], owlvit.settings.side)
        [crop] = squashed(self.picture.pixels, [box], siglip.settings.crop_side)

        def traced() -> Iterator[tuple[Box, Tensor]]:
            yield view, relevance.of_box(owlvit.detector, seen, patch, on_box)
            yield box, relevance.of_vector(siglip.pictures, crop, on_crop)

        return list(turns.PHOTOS.in_turn(traced(), DETECTION_WORK))

    def _detect(self, parts: list[Box]) -> list[Arrays]:
        owlvit = self.encoders.owlvit
        found = owlvit.detect_each(squashed(self.picture.pixels, parts, owlvit.settings.side))
        in_turn = turns.PHOTOS.in_turn(found, len(parts) * DETECTION_WORK, DETECTION_WORK)
        return [{**arrays, "size": torch.tensor(self.picture.size)} for arrays in in_turn]


def _overlapping_parts(count: int) -> list[tuple[float, float]]:
    length = 1 / (count - TILE_OVERLAP * (count - 1))
    starts = (n * length * (1 - TILE_OVERLAP) for n in range(count))
    return [(round(start, 4), round(start + length, 4)) for start in starts]


def _placed(boxes: Boxes, tile: Box) -> tuple[Boxes, Tensor]:
    """In the whole picture, and their patches. A box that the tile's edge cuts is dropped: a neighbour has it whole."""
    edges, sides = torch.tensor(tile), torch.tensor(WHOLE)
    cut = (((boxes.boxes_xyxy - sides).abs() < CUT_WITHIN) & (edges != sides)).any(-1)
    placed = edges[:2].repeat(2) + boxes.boxes_xyxy * (edges[2:] - edges[:2]).repeat(2)
    return boxes._replace(boxes_xyxy=placed).only(~cut), (~cut).nonzero()[:, 0]
