"""Results in words. The page and the figures both say these, so they never differ."""

from collections.abc import Sequence

from grounding.core.extents import SAME_FROM, Extent, overlap
from grounding.results.answers import Answer, MomentResult, RegionResult
from grounding.results.explanations import Counterfactual, Explanation, Removal
from grounding.text.reading import Reading

LEVEL_NAMES = {"feature": "Swap their pictures", "interaction": "Swap their words", "relation": "Rewire their links"}
METHOD_NAMES = {"gradient_x_activation": "gradient \N{MULTIPLICATION SIGN} activation", "gradient_sum": "Eq. 3"}
SECONDS = "\N{NO-BREAK SPACE}s"
TELLING = 0.1  # a word's effect on the score
WORDS_NAMED = 3


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{'0' * (tenths < 100)}{tenths / 10:g}" if minutes else f"{tenths / 10:g}{SECONDS}"


def name_of(extent: Extent, number: int) -> str:
    """`number` counts the proposals from the best."""
    if len(extent) == 4:
        return f"box {number + 1}"
    start, end = map(clock, extent)
    return f"{start.removesuffix(SECONDS) if end.endswith(SECONDS) else start} to {end}"


def for_file_name(extent: Extent) -> str:
    return "box-" + "-".join(f"{edge:.0f}" for edge in extent) if len(extent) == 4 else "{:.1f}-{:.1f}s".format(*extent)


def chance(share: float) -> str:
    return f"{min(99, round(100 * share))}%"


def headline(result: Answer) -> tuple[str, str]:
    """The answer, and how sure it is."""
    sure, count, first = chance(result.certainty), len(result.matches), name_of(result.best[0].extent, 0)
    there = f"Chance that it is there at all: {chance(result.confidence)}."
    if isinstance(result, MomentResult) and result.seen:  # the chances were fitted on whole clips
        share = sum(end - start for start, end in result.seen) / result.duration
        return f"So far: {first if count else 'nothing'}", f"Provisional: it has seen {chance(share)} of the clip."
    if not result.found:
        return "Nothing here matches well", f"{there} The dashed answer, {first}, is only a guess."
    if isinstance(result, MomentResult):
        if count == 1:
            return first, f"{'Only ' * (result.certainty < 0.5)}{sure} sure of these seconds. {there}"
        return f"Found {count} times", f"{sure} sure of the best. {there}"
    if count == 1:
        return f"{'Perhaps this one' if result.certainty < 0.5 else 'Found it'}: {sure} sure", there
    if result.reading and result.reading.plural:
        return f"Found {count}: {sure} sure of the first", there
    return f"One of these {count}: {sure} for the first", f"They fit about equally well. {there}"


def reading_parts(result: Answer) -> list[str]:
    """How the sentence was taken, in the order that one would say it."""
    if not (reading := result.reading):
        return []
    if not isinstance(reading, Reading):
        related = reading.relation and f"{reading.relation} {reading.landmark}"
        return [
            *filter(
                None,
                (
                    "every time " * reading.plural + reading.thing,
                    reading.order and f"the {reading.order} time",
                    related,
                ),
            )
        ]
    related = reading.relation and " ".join(filter(None, (reading.relation, reading.landmark_side, reading.landmark)))
    parts = {"attribute": reading.attribute, "place": reading.order, "relation": related}
    denied = ["not " * (reading.negation == part) + text for part, text in parts.items() if text]
    return ["every " * reading.plural + reading.thing, *denied]


def why(result: Answer) -> str:
    """One plain sentence on the explained proposal."""
    if not (explanation := result.explanation):
        return ""
    own = explanation.proposals[explanation.proposal]
    text = f"Of {len(explanation.proposals)} {'boxes' if own.box else 'stretches'} weighed, "
    text += f"{name_of(own.extent, explanation.proposal)} scores {own.score:.2f}"
    if rival := next((other for other in result.best if overlap(other.extent, own.extent) <= SAME_FROM), None):
        text += f" against {rival.score:.2f} for the best other"
    effect, word = max(zip(explanation.word_effects or (), explanation.words, strict=False), default=(0, ""))
    if explanation.deciding_words and not explanation.proposal:
        named = " or ".join(f"“{explanation.words[n]}”" for n in explanation.deciding_words[:WORDS_NAMED])
        text += f", and without {named} the answer would change"
    elif effect >= TELLING:
        text += f", and loses {effect:.2f} without “{word}”"
    elif explanation.word_effects:
        text += ", and no one word decides that"
    return f"{text}."


def moved(before: Extent, after: Extent) -> str:
    """Where an answer went, seen from where it was."""
    if overlap(before, after) > SAME_FROM:
        return "stays where it was"
    if len(after) == 2:
        return f"moves to {name_of(after, 0)}"
    (x, y), (old_x, old_y) = (((box[0] + box[2]) / 2, (box[1] + box[3]) / 2) for box in (after, before))
    (width, height), (old_width, old_height) = ((box[2] - box[0], box[3] - box[1]) for box in (after, before))
    across, down = (x - old_x) / max(width, old_width, 1e-6), (y - old_y) / max(height, old_height, 1e-6)
    if max(abs(across), abs(down)) < 0.4:
        return f"{'grows' if width * height > old_width * old_height else 'shrinks'} to another box"
    if abs(across) > abs(down):
        return f"moves to a box further {'right' if across > 0 else 'left'}"
    return f"moves to a box {'lower down' if down > 0 else 'higher up'}"


def outcome(before: Answer, found: bool, extent: Extent) -> str:
    if not found:
        return "nothing matches any more" if before.found else "still nothing matches"
    return f"the answer {moved(before.best[0].extent, extent)}" if before.found else "there is a match after all"


def after_edit(before: Answer, after: Answer) -> str:
    return f"With your changes, {outcome(before, after.found, after.best[0].extent)}."


def after_removal(result: Answer, removal: Removal, words: Sequence[str]) -> str:
    if removal.word is not None:
        gone = f"Without the word “{words[removal.word]}”"
    elif isinstance(result, RegionResult) and removal.box:
        x1, y1, x2, y2 = removal.box
        gone = f"With {100 * (x2 - x1) * (y2 - y1) / (result.size[0] * result.size[1]):.2g}% of the photo hidden"
    else:
        gone = f"With {name_of(removal.extent, 0)} cut"
    return f"{gone}, {outcome(result, removal.found, removal.answer)}."


def after_counterfactual(explanation: Explanation, run: Counterfactual) -> str:
    best, winner = (explanation.proposals[number].extent for number in (0, run.winner))
    text = f"{len(run.changed)} damaged. The match goes from {explanation.alignment:.2f} to {run.alignment:.2f}"
    text += f", and the answer {moved(best, winner)}."
    if names := list(dict.fromkeys(run.stand_ins))[:WORDS_NAMED]:
        what = "pictures" if run.level == "feature" else "sentences"
        text += f" The {what} swapped in are most like: {', '.join(names)}."
    return f"{text} {explanation.links_note}" if run.level == "relation" and not explanation.links else text


def settings(explanation: Explanation) -> str:
    return f"M = {explanation.set_size}; {METHOD_NAMES[explanation.method]}; seed {explanation.seed}"
