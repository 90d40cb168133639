"""IGN's answer, from a closer look where one pass of the detector is not enough."""

from grounding.core.geometry import size
from grounding.features.sources import PhotoFeatures, Source
from grounding.models.priors.composed import ProposalModel
from grounding.models.ranking import Ranking, rank
from grounding.proposals.regions import region_pair
from grounding.results.answers import PRESENT_FROM

ZOOMED, TINY = 2, 0.004  # the best boxes get a look of their own, if they are under this share of the picture
PRESENT_CLOSER_FROM = 0.6  # ten times as many boxes give more chances of a false find


def ranked_regions(model: ProposalModel, photo: PhotoFeatures, sentence: str, source: Source) -> Ranking:
    def ranked(view: PhotoFeatures) -> Ranking:
        return rank(model, region_pair(view, sentence, source, model.config), photo.size)

    if photo.is_panorama:
        return ranked(photo.closer() or photo)
    first = ranked(photo)
    if first.confidence >= PRESENT_FROM or not (closer := photo.closer()):
        return first
    second = ranked(closer)
    best = second.pair.extents[second.order[:ZOOMED].cpu()]
    if tiny := best[size(best) < TINY].tolist():  # still only a few of the detector's pixels
        second = ranked(closer.zoomed(tiny))
    return second if second.confidence >= PRESENT_CLOSER_FROM else first
