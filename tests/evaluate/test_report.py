"""`evaluate` on the example media: rivals, captions alone, and the report in a browser."""

import json

import pytest
import torch
from playwright.sync_api import expect

from grounding import GroundingError
from grounding.evaluate.__main__ import main
from grounding.evaluate.baselines import best_fixed_window
from tests.support import CLIP, DOGS, LEFT_DOG, RIGHT_DOG, ROOT, TABLE

SCRIPT = "the dog on the right <img src=x onerror=alert(1)>"


def table(folder, header, *rows):
    (folder / "val.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return str(folder / "val.csv")


def test_the_constant_is_the_best_fixed_window():
    start, end = best_fixed_window(torch.tensor([[0, 0.3], [0, 0.3], [0.05, 0.3], [0.6, 1]]))
    assert (start, end) == pytest.approx((0, 0.3))


@pytest.mark.slow
def test_a_report_with_a_rival(tmp_path, capsys, browser):
    rows = [(DOGS, "the dog on the left", *LEFT_DOG), (DOGS, SCRIPT, *RIGHT_DOG), (DOGS, "the right dog", *LEFT_DOG)]
    manifest, rival = table(tmp_path, "image,caption,x1,y1,x2,y2", *rows), str(ROOT / "checkpoints" / "untrained")
    main(["--task", "region", "--manifest", manifest, "--compare", rival, "--json", "--report", f"{tmp_path}/r.html"])
    accuracy = json.loads(capsys.readouterr().out)["subsets"]["all"]["accuracy"]
    assert accuracy["compared"][rival]["lead"]["value"] == pytest.approx(
        accuracy["value"] - accuracy["compared"][rival]["value"], abs=0.11
    )
    records = [json.loads(line) for line in (tmp_path / "r.rows.jsonl").read_text().splitlines()]
    assert [(r["quality"], r["kinds"][0], list(r["compared"])) for r in records[::2]] == [
        (q, "place", [rival]) for q in (1, 0)
    ]

    page = browser.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("img").count() == 0
    sentences = page.locator("figcaption b")
    page.get_by_label("Order").select_option("surest mistakes first")
    expect(sentences.first).to_have_text("the right dog")
    page.get_by_label("Only rows").fill("onerror")
    expect(sentences).to_have_text([SCRIPT])
    assert "data:image/jpeg" in page.locator(".picture").evaluate("(e) => getComputedStyle(e).backgroundImage")
    expect(page.locator("svg circle").first).to_be_visible()
    page.close()


@pytest.mark.slow
def test_captions_alone_are_scored_by_their_own_file(tmp_path, capsys):
    main(
        [
            "--task",
            "region",
            "--manifest",
            table(tmp_path, "file,text", (DOGS, "a dog"), (TABLE, "the bottle")),
            "--json",
        ]
    )
    assert json.loads(capsys.readouterr().out)["subsets"]["all"]["picks_own_file"]["value"] == 100


@pytest.mark.slow
def test_labels_for_another_task_are_named(tmp_path):
    with pytest.raises(GroundingError, match="for --task moment"):
        main(["--task", "region", "--manifest", table(tmp_path, "file,text,start,end", (CLIP, "a dog", 17, 20))])
