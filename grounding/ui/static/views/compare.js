// A second answer beside the first, from another model or to another sentence. Each has its own explanation.

import { capital, h, two } from "../dom.js";
import { answerMarks, trackMarks } from "../marks.js";
import { state, typing, update } from "../state.js";
import { awaiting, choice, how, measured, textForm, toggle } from "../widgets.js";
import { heatOf } from "./grad-cam.js";

const WORDS_LISTED = 3;

/** What the second answer is to, and from. */
export function rivalOf({ models }) {
  return { model: state.rival ?? models[state.otherSentence ? 0 : 1], sentence: state.otherSentence ?? state.asked };
}

export function compare(scene) {
  const { models } = scene.media;
  const rival = rivalOf(scene.media);
  const [own, other] = [{}, rival].map((question) =>
    scene.explained(["heat", "words", "deletion"], { proposal: 0 }, question)
  );
  const panel = [
    how(
      "Each bundled model adds one thing to the one before: training on matched pairs (MIL), then counterfactuals (CCL), then our targets.",
    ),
    h(
      "div.row",
      {},
      choice("Against the model", rival.model, models.map((name) => [name, name]), (name) => update({ rival: name })),
    ),
    textForm(
      "Or another wording",
      state.typed.other ?? state.asked,
      typing("other"),
      "Compare",
      (otherSentence) => update({ otherSentence }),
    ),
    h("div.pair", {}, column(own, models[0], "match", false), column(other, rival.model, "rival", true)),
  ];
  const isModel = rival.sentence === state.asked;
  const things = scene.isClip && isModel && scene.answer.found &&
    (state.showsRival ? trackMarks(scene.nouns(rival.model).nouns, "rival") : trackMarks(scene.nouns().nouns));
  const theirs = other.answer ? answerMarks(other.answer, "rival.after", isModel ? rival.model : rival.sentence) : [];
  const marks = [
    ...answerMarks(scene.answer, "answer", isModel ? models[0] : state.asked),
    ...theirs,
    ...(things || []),
  ];
  return { panel, marks, ...heatOf((state.showsRival ? other : own).answer) };
}

function column(job, model, kind, isRival) {
  if (!job.answer) return h(`div.${kind}`, {}, h("h3", {}, model), awaiting(job, "Answering"));
  const { said, sentence, explanation: { words, word_effects, deletion, alignment, counterfactuals } } = job.answer;
  const leading = [...words.keys()].sort((a, b) => word_effects[b] - word_effects[a]).slice(0, WORDS_LISTED);
  const damaged = counterfactuals.filter((run) => run.kind === "destructive").map((run) => two(run.alignment));
  return h(
    `div.${kind}`,
    {},
    h("h3", {}, model),
    h("p.asked", {}, sentence),
    h("p", {}, h("strong", {}, said.headline)),
    toggle("Show its heat", state.showsRival === isRival, () => update({ showsRival: isRival })),
    h("p", {}, said.why),
    h("div.list", {}, leading.map((n) => h("div", {}, measured(words[n], word_effects[n], "weight")))),
    how(
      `Its match of ${two(alignment)} becomes ${
        damaged.join(", ")
      } when the critical pictures, words and links are damaged.`,
    ),
    how(`The deletion test: ${capital(deletion.verdict)}.`),
  );
}
