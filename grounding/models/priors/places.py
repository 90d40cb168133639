"""Position words for IGN. The paper's fusion is a sum, which cannot say "left, if the sentence says left"."""

from typing import NamedTuple

from torch import Tensor, nn

from grounding.core.geometry import log_area
from grounding.core.trees import Tree, columns
from grounding.models.ccl.ign import spatial_features
from grounding.models.ccl.network import Proposals
from grounding.models.priors.composed import Both, Prior


class BoxShape(NamedTuple):
    """Each is [B, T, k], and near -1..1."""

    centre: Tensor
    size: Tensor
    off_centre: Tensor
    lower_edge: Tensor
    log_area: Tensor

    @staticmethod
    def of(boxes_xyxy: Tensor) -> "BoxShape":
        centre, size = spatial_features(boxes_xyxy).chunk(2, dim=-1)
        lower_edge, area = 2 * boxes_xyxy[..., 3:] - 1, log_area(boxes_xyxy)[..., None] / 2 + 1
        return BoxShape(centre, size, 2 * centre.abs() - 1, lower_edge, area)


SHAPE_WIDTH = 8


class PlacePrior(Prior):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.asked_place, self.place = nn.Linear(hidden, hidden), nn.Linear(SHAPE_WIDTH, hidden)
        self.usual_place = nn.Linear(SHAPE_WIDTH, 1, bias=False)
        nn.init.zeros_(self.usual_place.weight)

    def placement(self, attended: Tensor, shape: BoxShape) -> Tensor:
        return self.asked_place(attended) * self.place(columns(shape))

    def interact(self, h: Tree, a: Both, fused: Tensor, layout: Tree) -> Both:
        return Both(fused + self.placement(a.network, layout), ())

    def relate(self, findings: Tree, proposals: Proposals) -> Tensor:
        return self.usual_place(columns(proposals.layout))[..., 0]
