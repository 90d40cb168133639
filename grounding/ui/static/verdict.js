// The answer in words: what, how sure, how the sentence was read, and why.

import { capital, h } from "./dom.js";
import { select } from "./marks.js";
import { ask, state } from "./state.js";
import { button, how, toggle } from "./widgets.js";

export function verdict(scene) {
  const { answer, error } = scene;
  if (error) return h("section.verdict", {}, h("p.notice", { role: "alert" }, error));
  if (!answer) {
    const prompt = scene.isClip
      ? "Now say what happens, and press Find it."
      : "Now say which thing you mean, and press Find it.";
    return h("section.verdict", {}, state.asked === null ? how(prompt) : h("p.asked", {}, state.asked));
  }
  const { headline, sure, reading } = answer.said;
  return h(
    "section.verdict",
    { "aria-live": "polite", "data-found": String(answer.found), "data-final": String(Boolean(answer.explanation)) },
    h("p.asked", {}, answer.sentence),
    h("h2", {}, headline),
    h("p", {}, sure),
    reading.length > 0 && h("p.parts", {}, "Read as", reading.map((part) => h("span", {}, part))),
    h("p.why", {}, (scene.worded ?? (scene.selected ? null : answer))?.said.why),
    scene.proposals && h("div.choices", { role: "group", "aria-label": "The best answers" }, choices(scene)),
  );
}

function choices(scene) {
  const { listed, names, matching } = scene.answer.said;
  const choice = (n) => {
    const label = [capital(names[n]), h("small", {}, scene.proposals[n].score.toFixed(2))];
    return toggle(label, n === scene.selected, () => select(scene, n), { class: matching.includes(n) && "matching" });
  };
  return listed.map(choice);
}

export function earlier() {
  const others = state.earlier.filter(({ sentence }) => sentence !== state.asked);
  const again = ({ sentence, headline }) =>
    button([sentence, h("small", {}, headline)], () => ask(sentence), { title: sentence });
  return others.length > 0 && h("div.earlier", {}, h("span", {}, "Earlier:"), others.map(again));
}
