"""VGN's answer, from as much of a clip as has been seen."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from grounding.answers.verdicts import verdict
from grounding.core.errors import GroundingError
from grounding.core.extents import Extent, Span
from grounding.explain import heat
from grounding.explain.case import Heat
from grounding.explain.options import Explain
from grounding.features.sources import ClipFeatures, Source
from grounding.features.steps import Steps
from grounding.models.priors.composed import ProposalModel
from grounding.models.ranking import Ranking, rank
from grounding.proposals.moments import Question, moment_pair, question_of, questions_of, windows_for
from grounding.results.answers import Moment, MomentResult


class ClipCase:
    """One sentence asked of some steps of a clip, less the spans that are `cut`."""

    def __init__(
        self,
        model: ProposalModel,
        source: Source,
        clip: ClipFeatures,
        steps: Steps,
        sentence: str,
        cut: Sequence[Span] = (),
    ) -> None:
        if not len(kept := steps.outside(cut)):
            raise GroundingError("That would cut all of the clip. Leave at least a second.")
        self.model, self.source, self.clip, self.sentence, self.cut = model, source, clip, sentence, cut
        self.steps, self.question = steps.only(kept), question_of(sentence, source)
        self.ranking = self._ranked(self.steps, self.question)

    def result(self, path: Path, options: Explain | None, seen_s: list[Span] | None) -> MomentResult:
        fields = verdict(self, options)
        best, matches = (
            [Moment(start, end, score) for (start, end), score in listed]
            for listed in (self.ranking.best(), self.ranking.matches() if fields["found"] else [])
        )
        return MomentResult(
            media=path,
            moments=best,
            matches=matches,
            reading=self.source.event_readings([self.sentence])[0],
            duration=self.clip.duration_s,
            cut=list(self.cut) or None,
            seen=seen_s,
            **fields,
        )

    def reworded(self, sentences: Sequence[str]) -> Iterator[Ranking]:
        return (self._ranked(self.steps, question) for question in questions_of(sentences, self.source))

    def heat(self, proposal: int, time_s: float | None) -> Heat:
        if time_s is not None and not 0 <= time_s <= self.clip.duration_s:
            raise GroundingError(f"The frame must lie within the clip, which lasts {self.clip.duration_s:g} s.")
        steps, windows = windows_for(self.steps, self.question, self.model.config)
        shares, gradient = heat.on_steps(self.model, steps, windows, self.question, proposal)
        middles_s, (first, end) = steps.each().mean(1), windows[proposal].tolist()
        time_s = float(middles_s[first + shares[first:end].argmax()]) if time_s is None else time_s
        patches = self.clip.relevance(time_s, gradient[first:end].sum(0))  # as if the whole window changed
        seconds = heat.by_second(shares, steps, self.clip.duration_s)
        return Heat(None, seconds) if patches is None else Heat(heat.spread(patches), seconds, time_s)

    def without(self, part: Extent) -> Ranking | None:
        kept = self.steps.outside([(part[0], part[1])])
        return self._ranked(self.steps.only(kept), self.question) if len(kept) else None

    def _ranked(self, steps: Steps, question: Question) -> Ranking:
        return rank(self.model, moment_pair(steps, question, self.model.config))
