"""Results as the page takes them: with their words and colours ready, and without what it does not draw."""

import base64
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PIL import Image

from grounding.render import heat, wording
from grounding.results.answers import Answer, ObjectsResult


def answer(result: Answer) -> dict[str, Any]:
    headline, sure = wording.headline(result)
    words: dict[str, Any] = {"headline": headline, "sure": sure, "reading": wording.reading_parts(result)}
    if not (why := result.explanation):
        return {**result.to_dict(), "said": words}
    extents = [proposal.extent for proposal in why.proposals]
    listed = {each.extent: each for each in (*result.matches, *result.best)}
    words |= {
        "why": wording.why(result),
        "names": [wording.name_of(extent, number) for number, extent in enumerate(extents)],
        "listed": sorted(map(extents.index, listed)),
        "matching": [extents.index(match.extent) for match in result.matches],
        "runs": [wording.after_counterfactual(why, run) for run in why.counterfactuals],
        "levels": wording.LEVEL_NAMES,
        "removals": [wording.after_removal(result, removal, why.words) for removal in why.removals or ()],
        "heat": why.heat and _picture_of(why.heat),
        "seconds": why.seconds and _picture_of([why.seconds]),
        "frame": why.frame is not None and wording.clock(why.frame),
    }
    runs = [replace(run, removed_edges=[], added_edges=[]) for run in why.counterfactuals]
    proposals = [replace(proposal, attention=[], relations=[]) for proposal in why.proposals]
    lighter = replace(why, counterfactuals=runs, proposals=proposals, heat=None)
    return {**replace(result, explanation=lighter).to_dict(), "said": words}


def objects(result: ObjectsResult, times_s: Sequence[float], stills: Sequence[str]) -> dict[str, Any]:
    frames = zip(times_s, stills, strict=True)
    return {**result.to_dict(), "stills": [{"time": t, "url": url, "name": wording.clock(t)} for t, url in frames]}


def _picture_of(values: Sequence[Sequence[float]]) -> str:
    Image.fromarray(heat.coloured(values)).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
