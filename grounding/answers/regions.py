"""IGN's answer, from a closer look where one pass of the detector is not enough."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from grounding.answers.verdicts import verdict
from grounding.core.extents import Box, Extent
from grounding.core.geometry import size
from grounding.explain import heat
from grounding.explain.case import Heat
from grounding.explain.options import Explain
from grounding.features.sources import PhotoFeatures, Source
from grounding.models.priors.composed import ProposalModel
from grounding.models.ranking import Ranking, rank
from grounding.proposals.regions import Question, pair_for, questions_of
from grounding.results.answers import PRESENT_FROM, Region, RegionResult

ZOOMED, TINY = 2, 0.004  # the best boxes get a look of their own, if they are under this share of the picture
PRESENT_CLOSER_FROM = 0.6  # ten times as many boxes give more chances of a false find


class PhotoCase:
    """One sentence asked of one photo. `view` is the look at it that gave the answer."""

    def __init__(
        self,
        model: ProposalModel,
        source: Source,
        path: Path,
        sentence: str,
        hidden: tuple[Box, ...] = (),
        opened: PhotoFeatures | None = None,
    ) -> None:
        self.model, self.source, self.path, self.sentence, self.hidden = model, source, path, sentence, hidden
        photo = opened or source.photo(path, hidden)
        [self.question] = questions_of([sentence], source, model.config)
        self.view, self.ranking = self._best_look(photo)

    def result(self, options: Explain | None) -> RegionResult:
        fields = verdict(self, options, self.view.size)
        best, matches = (
            [Region((x1, y1, x2, y2), score) for (x1, y1, x2, y2), score in listed]
            for listed in (self.ranking.best(), self.ranking.matches() if fields["found"] else [])
        )
        [reading], hidden = self.source.readings([self.sentence]), list(self.hidden) or None
        return RegionResult(
            media=self.path,
            regions=best,
            matches=matches,
            reading=reading,
            size=self.view.size,
            hidden=hidden,
            **fields,
        )

    def reworded(self, sentences: Sequence[str]) -> Iterator[Ranking]:
        return (self._ranked(self.view, each) for each in questions_of(sentences, self.source, self.model.config))

    def heat(self, proposal: int, time_s: float | None) -> Heat:
        return Heat(heat.on_photo(self.model, self.view, self.question, proposal))

    def without(self, part: Extent) -> Ranking:
        x1, y1, x2, y2 = part
        return self._best_look(self.source.photo(self.path, (*self.hidden, (x1, y1, x2, y2))))[1]

    def _ranked(self, view: PhotoFeatures, question: Question) -> Ranking:
        return rank(self.model, pair_for(view, question, self.model.config), view.size)

    def _best_look(self, photo: PhotoFeatures) -> tuple[PhotoFeatures, Ranking]:
        def look(view: PhotoFeatures) -> tuple[PhotoFeatures, Ranking]:
            return view, self._ranked(view, self.question)

        if photo.is_panorama:
            return look(photo.closer() or photo)
        first = look(photo)
        if first[1].confidence >= PRESENT_FROM or not (closer := photo.closer()):
            return first
        _, ranking = second = look(closer)
        best = ranking.pair.extents[ranking.order[:ZOOMED].cpu()]
        if tiny := best[size(best) < TINY].tolist():  # still only a few of the detector's pixels
            second = look(closer.zoomed(tiny))
        return second if second[1].confidence >= PRESENT_CLOSER_FROM else first
