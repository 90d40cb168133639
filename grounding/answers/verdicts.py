from typing import Any

from grounding.explain.case import Case
from grounding.explain.explanation import explain
from grounding.explain.options import Explain
from grounding.render.notebook import as_png
from grounding.results.answers import PRESENT_FROM


def verdict(case: Case, options: Explain | None, picture_size: tuple[int, int] | None = None) -> dict[str, Any]:
    """The fields that VGN's and IGN's results share."""
    return {
        "sentence": case.sentence,
        "draw": as_png,
        "found": case.ranking.confidence >= PRESENT_FROM,
        "confidence": case.ranking.confidence,
        "certainty": case.ranking.certainty,
        "considered": case.ranking.extents.tolist(),
        "explanation": explain(case, options, picture_size) if options else None,
    }
