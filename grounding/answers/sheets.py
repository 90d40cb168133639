"""One question with all of its settings, and the answers that its views need."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from grounding.answers.grounder import Grounder
from grounding.core.errors import GroundingError
from grounding.core.extents import Span
from grounding.core.tasks import Part, View
from grounding.data.rows import Row
from grounding.explain.options import Explain
from grounding.results.answers import Answer
from grounding.results.sheets import Sheet
from grounding.text.words import WORD, without_words

PARTS_OF: dict[View, tuple[Part, ...]] = {
    "grad-cam": ("heat", "deletion"),
    "what-if": ("words", "removals"),
    "compare": ("heat", "words", "deletion"),
}


@dataclass(frozen=True)
class Question:
    sentence: str = ""
    explain: Explain = field(default_factory=Explain)
    segment: Span | None = None
    phrases: Sequence[str] | None = None
    without: Sequence[Sequence[float]] = ()  # boxes to hide, or spans to cut
    words_off: Sequence[int] = ()
    model: str | None = None  # by default the first
    other_model: str | None = None
    other_sentence: str | None = None


class Asking:
    """One clip or photo, and the models by their names."""

    def __init__(self, task: Literal["moment", "region"], media: Path, grounders: Mapping[str, Grounder]) -> None:
        self.task, self.media, self.grounders = task, media, grounders

    def name(self, model: str | None) -> str:
        if model is not None and model not in self.grounders:
            raise GroundingError("That model is not offered here.")
        return next(iter(self.grounders)) if model is None else model

    def grounder(self, model: str | None = None) -> Grounder:
        return self.grounders[self.name(model)]

    def answer(self, question: Question, explain: Explain | bool = False) -> Answer:
        """As asked, with nothing taken away."""
        return self._answer(question.model, question.sentence, question, explain)

    def edited(self, question: Question) -> Answer:
        sentence = without_words(question.sentence, question.words_off) if question.words_off else question.sentence
        if question.words_off and not WORD.search(sentence):
            raise GroundingError("Leave at least one word on.")
        return self._answer(question.model, sentence, question, False, question.without)

    def sheet(self, question: Question, views: Collection[View]) -> Sheet:
        parts = {part for view in views for part in PARTS_OF.get(view, ())}
        answer = self.answer(question, replace(question.explain, parts=sorted(parts)))
        sheet = Sheet(answer, self.name(question.model))
        if "frames" in views and self.task == "moment" and answer.explanation:
            start, end = answer.explanation.proposals[question.explain.proposal].extent
            objects = self.grounder(question.model).objects(
                self.media, question.sentence, phrases=question.phrases, segment=(start, end), explain=True
            )
            sheet = replace(sheet, objects=objects)
        if "what-if" in views and (question.without or question.words_off):
            sheet = replace(sheet, edited=self.edited(question))
        if "compare" in views and (question.other_model or question.other_sentence):
            options = replace(question.explain, damage=(), proposal=0, frame=None, parts=PARTS_OF["compare"])
            rival = self._answer(question.other_model, question.other_sentence or question.sentence, question, options)
            sheet = replace(sheet, rival=rival, rival_model=self.name(question.other_model))
        return sheet

    def _answer(
        self, model: str | None, sentence: str, question: Question, explain: Explain | bool, without: object = None
    ) -> Answer:
        row = Row("", self.media, sentence, segment=question.segment)
        result = self.grounder(model).answer(self.task, row, explain, without=without)
        assert isinstance(result, Answer)
        return result
