// Frame-MIL: each noun's similarity and contextual weight over the frames, its boxes, and its visual cluster.

const CLUSTER_CROPS = 8;

function nounsPanel({ media, answer, stage, state, send }) {
  const [tabs, body] = [make("div.controls"), make("div", {}, make("p.how", {}, answer.found ? "The nouns appear here as each frame is read." : "Nothing matched, so nothing is boxed. You can still ask for a noun."))];
  const input = make("input", { type: "text" });
  let [latest, nounNumber, frameNumber] = [null, 0, 0];

  function boxNouns(segment) {
    const phrases = input.value.split(",").map((phrase) => phrase.trim()).filter(Boolean);
    send("submit", { phrases: phrases.length ? phrases : null, segment });
  }

  function crop(n, [x1, y1, x2, y2]) {
    const [width, height] = media.size;
    const still = make("image", { href: latest.stills[n], width, height, preserveAspectRatio: "none" });
    return make("svg.crop", { viewBox: `${x1} ${y1} ${x2 - x1} ${y2 - y1}`, preserveAspectRatio: "xMidYMid slice" }, still);
  }

  function cluster({ frames, cluster }) {
    const shown = frames.map((_, n) => n).filter((n) => n % Math.ceil(frames.length / CLUSTER_CROPS) === 0);
    const head = (n) => make("th", { title: clock(frames[n].time) }, crop(n, frames[n].box));
    const cell = (n, m) => make("td", { style: `--share:${percent(0.7 * Math.max(0, cluster[n][m]) ** 4)}` }, two(cluster[n][m]));
    const rows = shown.map((n) => make("tr", {}, head(n), shown.map((m) => cell(n, m))));
    return make("table.cluster", {}, make("tr", {}, make("td"), shown.map(head)), rows);
  }

  function choose(noun, frame) {
    [nounNumber, frameNumber] = [noun, frame];
    const focused = document.activeElement?.dataset.key;
    draw();
    [tabs, body].map((part) => part.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true }));
  }

  function draw() {
    const thing = latest.objects[nounNumber] ?? latest.objects[0];
    if (!thing) return fill(tabs), fill(body, make("p.how", {}, "The sentence names no thing to box. Type one above."));
    const { frames } = thing;
    const current = Math.min(frameNumber, frames.length - 1);
    const frame = frames[current];
    const pressed = (key, yes) => ({ "data-key": key, "aria-pressed": String(yes) });
    fill(tabs, latest.objects.map((each, n) => button(each.phrase, () => choose(n, frameNumber), pressed(`noun-${n}`, each === thing))));
    const slots = Array.from({ length: latest.total }, (_, n) => n);
    const strip = slots.map((n) => {
      const onclick = () => (stage.seek(frames[n].time), choose(nounNumber, n));
      const still = picture(latest.stills[n], media.size, frames[n]?.present && labelledBox(frames[n].box, media.size));
      return button(still, onclick, { ...pressed(`frame-${n}`, n === current), disabled: !frames[n] && "", "aria-label": `Frame ${n + 1}` });
    });
    const presence = slots.map((n) => make(`span.${frames[n]?.present ? "yes" : "no"}`, {}, frames[n] && (frames[n].present ? "●" : "○")));
    const values = (name) => frames.map((each) => each[name]);
    const chart = lineChart([["low", values("similarity")], ["weight", values("weight")], ["match", values("score")]], {
      xs: frames.map((_, n) => n + 0.5),
      from: 0,
      to: latest.total,
      label: `Similarity, weight and their product for ${thing.phrase}`,
      axis: timeAxis(...latest.segment),
    });
    const others = frame.proposals.slice(1).map(({ box }) => labelledBox(box, media.size, null, "neither"));
    const chosen = labelledBox(frame.box, media.size, frame.present ? thing.phrase : "Best guess", frame.present ? "answer" : "guess");
    const figures = `At ${clock(frame.time)}: similarity ${two(frame.similarity)} × weight ${two(frame.weight)} = ${two(frame.score)}. Judged ${frame.present ? "present" : "absent"}.`;
    body.dataset.done = frames.length === latest.total;
    fill(
      body,
      make("div.frames", { style: `--frames:${latest.total}` }, make("div.strip", {}, strip), make("div.presence", {}, presence), chart),
      legend(["dot", "present (○ absent)"], ["low.dashed", "similarity"], ["weight", "weight"], ["match", "their product"]),
      make(
        "div.columns",
        {},
        make("figure", {}, make("h4", {}, "The chosen box among the frame's proposals"), picture(latest.stills[current], media.size, others, chosen), make("p", {}, figures)),
        make("figure", {}, make("h4", {}, "How alike the chosen crops are"), cluster(thing), make("p.how", {}, "Visual clustering pulls these towards 1; a pale row is a frame where the box strayed.")),
      ),
    );
  }

  function objects(result) {
    const phrases = result.objects.map((thing) => thing.phrase);
    if (String(phrases) !== String(state.question.phrases)) input.value = phrases.join(", ");
    Object.assign(state.question, { phrases, segment: result.segment });
    state.objects = latest = result;
    stage.showObjects(result);
    choose(nounNumber, frameNumber);
  }

  const spanOf = (n) => [answer.explanation.proposals[n].start, answer.explanation.proposals[n].end];
  const form = textForm("Nouns, with commas between", input, "Box them", () => boxNouns(state.question.segment ?? spanOf(0)));
  form.append(button("Box them in the selected window", () => boxNouns(spanOf(state.selected))));
  const how = "The weight ranks the frames from this noun's worst (0) to its best (1), so only the dots say whether the thing is there.";
  return { node: panel("nouns", "Where is each thing?", how, form, tabs, body), objects };
}
