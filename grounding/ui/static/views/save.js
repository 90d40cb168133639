// Files to take away. They are written one after another, each as the page stood when its button was pressed.

import { h } from "../dom.js";
import { need } from "../jobs.js";
import { chosenMarks, thingMarks } from "../marks.js";
import { state, update } from "../state.js";
import { awaiting, button, choice, how } from "../widgets.js";
import { rivalOf } from "./compare.js";

const FORMATS = ["png", "svg", "pdf"].map((format) => [format, format.toUpperCase()]);

export function save(scene, views) {
  const { model, sentence } = rivalOf(scene.media);
  const question = {
    sentence: state.asked,
    explain: { ...scene.steered, proposal: scene.selected, frame: state.frame },
    phrases: state.phrases,
    without: state.without,
    words_off: state.wordsOff,
    other_model: model,
    other_sentence: sentence,
  };
  const order = (label, kind, wanted) =>
    button(label, () => {
      const request = { action: "export", upload: scene.media.upload, question, export: kind, views: wanted };
      update({ exports: [...state.exports, { label, request }] });
    });
  const media = scene.isClip
    ? [order(`Clip of ${scene.name}`, "media"), order(`Clip of ${scene.name} with boxes`, "boxes")]
    : order(`Photo with ${scene.name}`, "media");
  const panel = [
    how(`Each file is of ${scene.name}, with the views as you have set them.`),
    h("h3", {}, "Figures"),
    h(
      "div.row",
      {},
      choice("Format", state.format, FORMATS, (format) => update({ format })),
      order("All views", state.format),
      views.map(({ name, title }) => order(`${title} figure`, state.format, [name])),
    ),
    h("h3", {}, "Media and data"),
    h("div.row", {}, media, order("JSON", "json")),
    h("ul.saved", { "aria-live": "polite" }, state.exports.map(saved).reverse()),
  ];
  return { panel, marks: [...chosenMarks(scene), ...thingMarks(scene)] };
}

function saved({ label, url, name, error, phase = "running" }) {
  return h(
    "li",
    {},
    url ? h("a", { href: url, download: name }, name) : awaiting({ error, phase }, `Writing: ${label}`),
  );
}

/** Keeps the next export going, whichever view is open. Stop withdraws those that wait. */
export function writeExports() {
  const [next, ...later] = state.exports.filter(({ phase }) => !phase);
  const job = next && need(next.request, undefined, `export ${state.exports.indexOf(next)}`);
  if (!job || job.phase === "running") return;
  const { url, name, error, phase } = job;
  for (const each of phase === "stopped" ? [next, ...later] : [next]) Object.assign(each, { url, name, error, phase });
  if (url) Object.assign(document.createElement("a"), { href: url, download: name }).click();
  update({});
}
