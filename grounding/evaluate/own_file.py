"""A measure that needs no label: whether a sentence fits its own file better than it fits another."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from grounding.data.rows import Row
from grounding.evaluate.metrics import Outcome

METRIC = "picks_own_file"
RIVALS = 2


def own_file_outcomes(row: Row, rows: Sequence[Row], chance: Callable[[Row, Row], float]) -> Iterator[Outcome]:
    """`chance(shown, asked)` is a model's belief that what one row describes is in another's media."""
    alike = {other.media for other in rows if other.sentence == row.sentence}
    others = list({other.media: other for other in rows if other.media not in alike}.values())
    own = chance(row, row)
    for other in Random(row.sentence).sample(others, min(RIVALS, len(others))):
        rival = chance(other, row)
        yield Outcome(METRIC, (own > rival) + (own == rival) / 2)
