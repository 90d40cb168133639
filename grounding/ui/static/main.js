// The page. Whenever a choice or a job changes, all of it is described again and `draw` mends the difference.

import { draw, h } from "./dom.js";
import { dropZone, examples, fileControl, listenForFiles } from "./intake.js";
import * as jobs from "./jobs.js";
import { chosenMarks } from "./marks.js";
import { cue, video } from "./player.js";
import { currentScene } from "./scene.js";
import { stage } from "./stage.js";
import { ask, onChange, passing, state, update } from "./state.js";
import { earlier, verdict } from "./verdict.js";
import { compare } from "./views/compare.js";
import { frames } from "./views/frames.js";
import { gradCam } from "./views/grad-cam.js";
import { save, writeExports } from "./views/save.js";
import { scores } from "./views/scores.js";
import { whatIf } from "./views/what-if.js";
import { button, meter } from "./widgets.js";

const VIEWS = [
  { name: "scores", title: "Scores", of: scores },
  { name: "grad-cam", title: "Grad-CAM", of: gradCam },
  { name: "what-if", title: "What if", of: whatIf },
  { name: "frames", title: "Frames", of: frames },
  { name: "compare", title: "Compare", of: compare },
];

export function start(element, settings) {
  const root = Object.assign(document.createElement("div"), { id: "workbench" });
  const page = root.appendChild(document.createElement("div"));
  // The notes are the app's own text.
  root.insertAdjacentHTML("beforeend", settings.notes.replaceAll("ADDRESS/", new URL(".", document.baseURI)));
  element.after(root); // outside the element, which is Gradio's to redraw
  listenForFiles(root, settings);

  let [isDue, announced] = [false, null];

  function drawNow() {
    isDue = false;
    jobs.gathering(() => {
      const scene = currentScene();
      draw(page, described(scene, settings));
      if (scene.answer && announced !== scene.answer.sentence) revealVerdict(page);
      announced = scene.answer?.sentence;
    });
  }

  function redraw() {
    if (!isDue) queueMicrotask(drawNow);
    isDue = true;
  }

  onChange(redraw);
  jobs.onChange(redraw);
  redraw();
}

// On a phone the answer is under the stage, and may be under the keyboard.
function revealVerdict(page) {
  page.querySelector(".side").scrollTop = 0;
  if (!matchMedia("(max-width: 860px)").matches) return;
  page.querySelector("#sentence").blur();
  page.querySelector(".bench").scrollIntoView();
}

function described(scene, settings) {
  const offered = VIEWS.filter(({ name }) => scene.isClip || name !== "frames");
  const tabs = [...offered, { name: "save", title: "Save", of: () => save(scene, offered) }];
  const { name: current, of: viewOf } = tabs.find(({ name }) => name === state.view) ?? tabs[0];
  if (scene.isClip && scene.answer && !["grad-cam", "compare"].includes(current)) {
    const [start, end] = scene.extent ?? [scene.answer.moments[0].start, scene.answer.moments[0].end];
    if (video.isConnected) cue((start + end) / 2, `${state.asked} ${start}`);
  }
  const view = scene.proposals ? viewOf(scene) : { panel: [], marks: chosenMarks(scene) };
  const tab = ({ name, title }) =>
    button(title, () => update({ view: name }), { role: "tab", "aria-selected": String(name === current) });
  const bench = state.source && h(
    "div.bench",
    {},
    scene.media ? stage(scene, view) : h("section.stage.empty", {}, scene.error && dropZone()),
    h(
      "div.side",
      {},
      verdict(scene),
      scene.proposals && h("div.tabs", { role: "tablist" }, tabs.map(tab)),
      scene.proposals && h("section.panel", { key: current, role: "tabpanel", "data-view": current }, view.panel),
    ),
  );
  writeExports();
  return [
    h(
      `div.desk${state.source ? ".working" : ""}${passing.dropping ? ".dropping" : ""}`,
      {},
      header(),
      askBar(),
      statusLine(scene),
      bench || dropZone(),
    ),
    examples(settings),
    h(
      "p.footer",
      {},
      `Your uploads, and all that is made from them, are deleted after ${settings.keptMinutes} minutes. The models read `,
      "English, learnt from research data and can be wrong. Example media: Joao Eriberto Mota Filho (CC BY-SA 4.0), ",
      "Rachel Michetti (CC0), OpenCV (Apache 2.0) and imageio (BSD).",
    ),
  ];
}

function header() {
  const note = (title, id) =>
    button(title, () => /** @type {HTMLDialogElement} */ (document.getElementById(id)).showModal(), { class: "quiet" });
  return h(
    "header",
    {},
    h("h1", {}, "grounding"),
    h("p", {}, "Bring a clip or a photo, type a sentence, and see when and where it applies, and why."),
    note("How it works", "how-it-works"),
    note("API", "api"),
  );
}

function askBar() {
  const onsubmit = (event) => {
    event.preventDefault();
    ask(state.sentence);
  };
  const oninput = ({ target }) => update({ sentence: target.value });
  const field = {
    id: "sentence",
    type: "text",
    value: state.sentence,
    oninput,
    autocomplete: "off",
    enterkeyhint: "search",
  };
  return h(
    "form.ask",
    { onsubmit },
    fileControl(),
    h("label", { for: "sentence" }, "Sentence"),
    h("input", { ...field, placeholder: "For example: the cup on the left" }),
    h("button.primary", {}, "Find it"),
    button("Stop", jobs.stop, { disabled: !jobs.inPhase("running").length }),
  );
}

function statusLine({ error }) {
  const refusal = passing.refusal ?? (state.source ? null : error);
  if (refusal) return h("div.status", {}, h("p.notice", { role: "alert" }, refusal));
  const running = jobs.inPhase("running");
  const { doing, fraction } = running.find(({ status }) => status)?.status ?? { doing: "Working" };
  const isStopped = !running.length && jobs.inPhase("stopped").length > 0;
  const progress = running.length > 0 && [`${doing}…`, fraction > 0 && meter(fraction, "match")];
  return h(
    "div.status",
    {},
    h("span.progress", { role: "status" }, progress, isStopped && ["Stopped.", button("Go on", jobs.resume)]),
    earlier(),
  );
}
