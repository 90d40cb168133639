// All that the visitor has chosen. It is kept for this tab, so a reload or a change of theme loses nothing.

import * as jobs from "./jobs.js";

const STORED_AS = "grounding-1";
const EARLIER = 6;

const aboutTheAnswer = () => ({
  selected: 0, // a proposal, counted from the best
  frame: null, // the time of a clip's heat map
  size: null, // M
  damage: [],
  run: null, // which of the six counterfactuals is on the stage
  without: [], // boxes hidden, or spans cut
  wordsOff: [],
  phrases: null,
  noun: 0,
  otherSentence: null,
  showsRival: false,
  typed: {}, // into the views' fields, and not yet sent
});

const aboutTheUpload = () => ({
  ...aboutTheAnswer(),
  source: null,
  asked: null,
  earlier: [],
  rival: null,
  exports: [],
});

export const state = {
  ...aboutTheUpload(),
  sentence: "",
  view: "scores",
  seed: 0,
  method: "gradient_x_activation",
  format: "png",
  ...stored(),
};

/** What cannot be stored, or should not outlast a reload. */
export const passing = { file: null, refusal: null, drag: null, dropping: false };

export let redraw = () => {};
export const onChange = (listener) => (redraw = listener);

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORED_AS));
  } catch {
    return null; // a browser may forbid storage in a frame
  }
}

export function update(changes) {
  Object.assign(state, changes);
  try {
    sessionStorage.setItem(STORED_AS, JSON.stringify({ ...state, exports: [] }));
  } catch { /* as above */ }
  redraw();
}

/** `source` is { name } while its file is on its way, then { name, upload }; or { name, example }; or null. */
export function take(source, file = null) {
  const waiting = state.source || !source ? null : state.asked; // it was asked before there was a file
  Object.assign(passing, { file, refusal: null });
  jobs.forget();
  update({ ...aboutTheUpload(), source, asked: waiting });
}

export function ask(sentence) {
  passing.refusal = null;
  jobs.resume();
  update({ ...(sentence === state.asked ? {} : aboutTheAnswer()), sentence, asked: sentence });
}

export function remember(sentence, headline) {
  if (state.earlier.some((each) => each.sentence === sentence)) return;
  update({ earlier: [{ sentence, headline }, ...state.earlier].slice(0, EARLIER) });
}

export function typing(name) {
  return ({ target }) => update({ typed: { ...state.typed, [name]: target.value } });
}
