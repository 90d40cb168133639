// Two answers side by side, for another sentence or another checkpoint; and the files to take away.

function answerCard(media, title, result, ...more) {
  const { proposals } = result.explanation;
  const verdict = result.found ? capital(describe(proposals[0], media)) : `No match; the best guess is ${describe(proposals[0], media)}`;
  const figures = `. Score ${two(proposals[0].score)}, confidence ${two(result.confidence)}.`;
  const map = proposalMap(media, proposals, { winner: 0, strip: true });
  return make("figure.card", {}, make("h4", {}, title), map, make("p", {}, make("strong", {}, verdict), figures), more);
}

function rewordPanel({ media, answer, send }) {
  const body = make("div.columns");
  const input = make("input", { type: "text", value: answer.sentence });
  const form = textForm("Another sentence", input, "Compare", (other_sentence) => send("select", { other_sentence }));
  const reworded = ({ other }) => fill(body, answerCard(media, answer.sentence, answer), answerCard(media, other.sentence, other));
  return { node: panel("reword", "What if you had said it differently?", "Change a word and see whether the answer follows it.", form, body), reworded };
}

function checkpointsPanel({ media, answer, state, send }) {
  const [own, ...others] = media.checkpoints;
  const body = make("div.columns");
  const choice = make("select", {}, others.map((name) => make("option", { value: name }, name)));

  function boxed(result) {
    if (!result || !state.objects?.objects.length) return null;
    const middle = Math.floor(state.objects.objects[0].frames.length / 2);
    const present = result.objects.filter(({ frames }) => frames[middle]?.present);
    return picture(state.objects.stills[middle], media.size, present.map(({ phrase, frames }) => labelledBox(frames[middle].box, media.size, phrase)));
  }

  const rival = ({ name, other, objects }) => fill(body, answerCard(media, own, answer, boxed(objects && state.objects)), answerCard(media, name, other, boxed(objects)));
  const form = textForm(`${own} against`, choice, "Compare", (other_checkpoint) => send("select", { other_checkpoint }));
  return { node: panel("checkpoints", "Would another model agree?", "Both read the same upload and sentence, and differ only in their training.", form, body), rival };
}

function exportsPanel({ stage, send }) {
  const ready = make("p", { "aria-live": "polite" });
  const media = stage.video ? { moment: "Trimmed moment", annotated: "Clip with boxes" } : { annotated: "Photo with its box" };
  const buttons = Object.entries({ json: "JSON", figures: "Figures", ...media }).map(([kind, label]) =>
    button(label, () => {
      fill(ready, "Writing the file…");
      send("apply", { export: kind });
    }),
  );

  function download({ url, name }) {
    const link = make("a", { href: url, download: name }, name);
    fill(ready, "Ready: ", link);
    link.click();
  }

  const how = "Each file holds the answer as the controls above have set it.";
  return { node: panel("exports", "Take it away", how, make("div.controls", {}, buttons), ready), download, interrupted: () => fill(ready) };
}
