"""The trained model against its starting point, on pairs that it did not learn from. It needs no labels."""

from collections.abc import Sequence
from random import Random

import torch
from tqdm import tqdm

from grounding.data.rows import Row
from grounding.evaluate.metrics import Outcome, Tally
from grounding.evaluate.own_file import METRIC, own_file_outcomes
from grounding.train.objective import Objective

PAIRS = 40
NEGLIGIBLE = 0.02  # as a share of the starting point's loss


def compared(before: Objective, reworded: Objective, after: Objective, rows: Sequence[Row], name: str) -> str:
    """`reworded` is the starting point with the new words. Those change the targets, so it gives the earlier loss."""
    sample = Random(0).sample(list(rows), min(len(rows), PAIRS))
    old, new = _measured(before, reworded, sample, rows), _measured(after, after, sample, rows)
    lines, worse, better = [], False, False
    for metric, title, scale, sign in ((METRIC, "picks its own file, %", 1, 1), ("loss", "training's loss", 100, -1)):
        if (key := ("all", metric)) not in new.entries:
            continue
        start, change = old.figure(key).value, new.figure(key, minus=old)
        low, high = sorted((sign * change.low, sign * change.high))
        worse, better = worse or high < -NEGLIGIBLE * abs(start), better or low > NEGLIGIBLE * abs(start)
        interval = f"{change.low / scale:+.3g} to {change.high / scale:+.3g}"
        lines.append(f"  {title}: {start / scale:.3g} before, {new.figure(key).value / scale:.3g} now ({interval})")
    verdict = "WORSE than" if worse else "better than" if better else "not clearly different from"
    advice = ["Keep using the starting point, or lower --learning-rate."] * worse
    return "\n".join([f"On {len(sample)} pairs, the new model is {verdict} {name}.", *lines, *advice])


@torch.no_grad()
def _measured(objective: Objective, for_loss: Objective, sample: Sequence[Row], rows: Sequence[Row]) -> Tally:
    def chance(shown: Row, asked: Row) -> float:
        return float(objective.model.presence(objective.evidence(shown, asked)).max())

    objective.model.eval(), for_loss.model.eval()
    tally = Tally()
    for row in tqdm(sample, "Comparing"):
        random = Random(row.sentence)
        other = random.choice([each for each in rows if each.media != row.media])
        loss = float(sum(for_loss.losses([row, other], "mil", random).values()))
        outcomes = [*own_file_outcomes(row, rows, chance), Outcome("loss", loss)]
        tally.add(row, outcomes, "all")
    return tally
