// Counterfactuals: those that the visitor makes on the upload itself, and the paper's six.

import { extentOf, h, percent, toggled, two } from "../dom.js";
import { answerMarks, chosenMarks, linkLines, markOf, scoreMarks } from "../marks.js";
import { state, update } from "../state.js";
import { awaiting, button, how, legend, meter, numberField, term, toggle } from "../widgets.js";

const edit = (changes) => update({ ...changes, run: null });

export function whatIf(scene) {
  const isEdited = state.without.length + state.wordsOff.length > 0;
  const edited = isEdited && scene.asking("edit", { without: state.without, words_off: state.wordsOff });
  const worded = scene.explained(["words"]);
  const search = worded.phase === "done" && scene.explained(["removals"], { proposal: 0 });
  const six = scene.explained([], { ...scene.steered, proposal: 0 });
  const panel = [
    how(
      scene.isClip ? "Drag along the timeline to cut seconds, " : "Drag on the photo to hide a part, ",
      "or click a word to switch it off. The model answers again. Each word shows how far the score falls without it.",
    ),
    h("div.words", {}, scene.answer.explanation.words.map((word, n) => wordSwitch(word, n, worded.answer))),
    edited &&
    h(
      "div.edited",
      {},
      edited.answer ? outcome(edited) : awaiting(edited, "Answering again"),
      button("Undo all", () => edit({ without: [], wordsOff: [] })),
    ),
    h("h3", {}, "The smallest change that it found"),
    h("div.removals", {}, search.answer ? removals(search.answer) : awaiting(search || worded, "Looking")),
    h("h3", {}, "The paper's six"),
    how(
      ...[
        "Training damages proposals at three levels. The ",
        term("match"),
        ", which is the mean of the three best scores ",
      ],
      ...[
        `(now ${two(scene.answer.explanation.alignment)}), should sink if they are the `,
        term("critical"),
        " ones that it ",
      ],
      ...["depends on, and stay if they are ", term("inessential"), ". Press one to see it."],
    ),
    six.answer ? sixRuns(six.answer) : awaiting(six, "Damaging"),
    controls(scene),
  ];
  const onRemove = (extent) => edit({ without: [...state.without, extent] });
  if (state.run !== null && six.answer) return { panel, onRemove, ...runOnStage(six.answer) };
  const suggested = (search.answer?.explanation.removals ?? []).filter(({ word }) => word === undefined && !isEdited);
  const marks = [
    ...suggested.map((removal) => ({ extent: extentOf(removal), kind: "suggested" })),
    ...(edited.answer
      ? [...answerMarks(scene.answer, "answer", "before"), ...answerMarks(edited.answer, "rival.after", "after")]
      : chosenMarks(scene)),
  ];
  return { panel, onRemove, marks, removed: state.without };
}

function wordSwitch(word, n, answer) {
  const effect = answer?.explanation.word_effects[n];
  const style = `--share:${percent(Math.max(0, effect ?? 0) * 0.8)}`;
  const label = [h("span", {}, word), h("small", {}, effect === undefined ? "…" : two(effect))];
  return button(label, () => edit({ wordsOff: toggled(state.wordsOff, n) }), {
    style,
    role: "switch",
    "aria-checked": String(!state.wordsOff.includes(n)),
  });
}

const outcome = ({ change, answer }) =>
  h("p", {}, h("strong", {}, change), ` ${answer.moments ? answer.said.sure : `${answer.said.headline}.`}`);

function removals({ said, explanation }) {
  const tried = (removal) =>
    removal.word === undefined
      ? { without: [extentOf(removal)], wordsOff: [] }
      : { without: [], wordsOff: [removal.word] };
  if (!said.removals.length) return how("None of the words or parts that it tried changes the answer by itself.");
  return explanation.removals.map((removal, n) =>
    h("div.suggestion", {}, h("p", {}, said.removals[n]), button("Try it", () => edit(tried(removal))))
  );
}

function sixRuns({ said, explanation: { counterfactuals, seed } }) {
  const cell = (level, kind) => {
    const n = counterfactuals.findIndex((run) => run.level === level && run.kind === kind);
    const { alignment } = counterfactuals[n];
    const label = [meter(alignment, kind === "robust" ? "inessential" : "critical"), two(alignment)];
    return toggle(label, n === state.run, () => update({ run: n === state.run ? null : n }), {
      "data-run": `${level}-${kind}`,
    });
  };
  const heads = [
    "",
    state.damage.length ? `The ${state.damage.length} that you picked` : "Critical ones",
    "Inessential ones",
  ];
  const rows = Object.entries(said.levels).map((
    [level, name],
  ) => [h("span", {}, name, h("small", {}, `${level} level`)), cell(level, "destructive"), cell(level, "robust")]);
  return h(
    "div",
    {},
    h("div.six", { "data-seed": seed }, heads.map((head) => h("small", {}, head)), rows),
    state.run !== null &&
      [
        h("p.run", {}, said.runs[state.run]),
        legend([counterfactuals[state.run].kind === "robust" ? "inessential" : "critical", "damaged"], [
          "rival",
          "the answer afterwards",
        ]),
      ],
  );
}

function controls({ selected, name }) {
  return h(
    "div.row",
    {},
    numberField("Seed", state.seed, [0, Number.MAX_SAFE_INTEGER], (seed) => update({ seed })),
    button("Draw again", () => update({ seed: state.seed + 1 })),
    toggle(
      `Damage ${name}`,
      state.damage.includes(selected),
      () => update({ damage: toggled(state.damage, selected) }),
    ),
    state.damage.length > 0 && button("Unpick all", () => update({ damage: [] })),
  );
}

function runOnStage(answer) {
  const { proposals, counterfactuals } = answer.explanation;
  const { scores, changed, winner, kind, level } = counterfactuals[state.run];
  const after = (n) => ({ ...proposals[n], score: scores[n] });
  const marks = [
    ...scoreMarks(proposals, scores),
    ...changed.map((n) => markOf(after(n), kind === "robust" ? "inessential" : "critical")),
    markOf(after(winner), answer.found ? "rival" : "rival.guess", "after"),
  ];
  return { marks, links: level === "relation" ? linkLines(answer) : [] };
}
