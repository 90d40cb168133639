// Frame-MIL: each noun's box, similarity and contextual weight, in the selected window and in the rest of the clip.

import { h, nearest, percent, two } from "../dom.js";
import { chosenMarks, trackMarks } from "../marks.js";
import { seek, video } from "../player.js";
import { box } from "../stage.js";
import { state, typing, update } from "../state.js";
import { awaiting, how, legend, term, textForm, toggle } from "../widgets.js";

const CLUSTER_CROPS = 8;

export function frames(scene) {
  const job = scene.nouns(undefined, "weigh_nouns");
  const things = job.nouns?.objects ?? [];
  const listed = state.typed.nouns ?? (state.phrases ?? things.map(({ phrase }) => phrase)).join(", ");
  const thing = things[state.noun] ?? things[0];
  const panel = [
    how(
      `Frame-MIL boxes each noun from ${scene.name}, and in a few frames from the rest of the clip.`,
      !scene.answer.found && " That window is only a guess.",
    ),
    textForm("Nouns, with commas between", listed, typing("nouns"), "Box them", (text) => {
      const phrases = text.split(",").map((phrase) => phrase.trim()).filter(Boolean);
      update({ phrases: phrases.length ? phrases : null, noun: 0 });
    }),
    h("div.choices.nouns", {}, things.map((each, noun) => toggle(each.phrase, each === thing, () => update({ noun })))),
    awaiting(job, "The weights come when all the frames are read"),
    job.phase === "done" && !thing && how("The sentence names no thing to box. Type one above."),
  ];
  if (!thing) return { panel, marks: chosenMarks(scene) };

  const every = [...thing.frames, ...(thing.context ?? [])].sort((a, b) => a.time - b.time);
  const current = nearest(every, ({ time }) => Math.abs(time - video.currentTime));
  const isOnIt = video.paused && Math.abs(current.time - video.currentTime) < 0.06;
  const isWeighted = job.phase === "done"; // a weight ranks the frames, so it means nothing until all have come
  const still = (frame) => job.nouns.stills.find(({ time }) => time === frame.time);
  const card = (frame) =>
    toggle(
      [
        h(
          "span.picture",
          { style: `--aspect:${scene.media.size[0] / scene.media.size[1]}` },
          h("img", { src: still(frame).url, alt: "" }),
          frame.present && box({ extent: frame.box, kind: "answer" }, scene.media),
        ),
        h("small", {}, `${frame.present ? "●" : "○"} ${still(frame).name}`),
        isWeighted && h("small.weighted", {}, two(frame.weight)),
      ],
      frame === current,
      () => (video.pause(), seek(frame.time)),
      { class: thing.frames.includes(frame) ? "own" : "context" },
    );
  const framed = [
    h("div.stills", { "data-done": String(isWeighted) }, every.map(card)),
    isWeighted && weights(scene, thing, current, still),
  ];

  const curve = (name) => every.map((frame) => [frame.time / scene.media.duration, frame[name]]);
  const curves = isWeighted ? [["weight.dotted", curve("weight")], ["match", curve("score")]] : [];
  const considered = current.proposals.slice(1).map((each) => ({
    extent: each.box,
    score: each.score,
    kind: "scored",
  }));
  const chosen = {
    extent: current.box,
    kind: current.present ? "answer" : "answer.guess",
    label: current.present ? thing.phrase : "a guess",
  };
  const boxes = isOnIt ? [...considered, chosen] : trackMarks({ objects: [thing] });
  return {
    panel: [panel, framed],
    marks: [...chosenMarks(scene), ...boxes],
    curves: [["low.dashed", curve("similarity")], ...curves],
  };
}

function weights(scene, thing, frame, still) {
  const figures = `similarity ${two(frame.similarity)} × weight ${two(frame.weight)} = ${two(frame.score)}`;
  return [
    h("p.figures", {}, `At ${still(frame).name}: ${figures}. Judged ${frame.present ? "present" : "absent"}.`),
    legend(["low.dashed", "similarity"], ["weight.dotted", "weight"], ["match", "their product"]),
    how(
      ...[
        term("Similarity"),
        " is a box's own score for the noun. The ",
        term("contextual weight"),
        " stretches that from ",
      ],
      "0, in the worst frame, to 1, so frames without the thing count for little. Only the dots say whether it is there.",
    ),
    h("h3", {}, "How alike the chosen boxes look"),
    how("Visual clustering pulls these towards 1. A pale row is a frame where the box strayed."),
    cluster(scene.media, thing, still),
  ];
}

function cluster({ size: [width, height] }, { frames, cluster }, still) {
  const shown = [...frames.keys()].filter((n) => n % Math.ceil(frames.length / CLUSTER_CROPS) === 0);
  const head = (n) => {
    const [x1, y1, x2, y2] = frames[n].box;
    const picture = h("image", { href: still(frames[n]).url, width, height, preserveAspectRatio: "none" });
    const crop = { viewBox: `${x1} ${y1} ${x2 - x1} ${y2 - y1}`, preserveAspectRatio: "xMidYMid slice" };
    return h("th", { title: still(frames[n]).name }, h("svg", crop, picture));
  };
  const cell = (n, m) =>
    h("td", { style: `--share:${percent(0.7 * Math.max(0, cluster[n][m]) ** 4)}` }, two(cluster[n][m]));
  const rows = shown.map((n) => h("tr", {}, head(n), shown.map((m) => cell(n, m))));
  return h("table.cluster", {}, h("tr", {}, h("td"), shown.map(head)), rows);
}
