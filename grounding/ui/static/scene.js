// From the visitor's choices to the jobs that answer them. The stage and every view are drawn from one scene.

import { extentOf } from "./dom.js";
import { need } from "./jobs.js";
import { send } from "./server.js";
import { passing, remember, state, update } from "./state.js";

const MOST_WORDS_UNASKED = 25; // the effects of more take long, so they wait until a view shows them

export function currentScene() {
  const { media, error, isOpen } = opened();
  const scene = { media, error, isClip: Boolean(media?.duration) };
  if (!isOpen) return scene;
  if (state.asked === null) {
    if (scene.isClip) need({ action: "prepare", upload: media.upload });
    return scene;
  }
  const asking = (action, question) =>
    need({ action, upload: media.upload, question: { sentence: state.asked, ...question } });
  const { answer, error: refusal } = asking("ask", { explain: { parts: [] } });
  if (!answer?.explanation) return { ...scene, answer, error: refusal };
  remember(state.asked, answer.said.headline);

  const { proposals, words } = answer.explanation;
  const selected = Math.min(state.selected, proposals.length - 1);
  const explained = (parts, options = {}, question = {}) =>
    asking("explain", { explain: { parts, proposal: selected, ...options }, ...question });
  const segment = extentOf(proposals[selected]);
  const steered = { set_size: state.size, method: state.method, seed: state.seed, damage: state.damage };
  return {
    ...scene,
    answer,
    proposals,
    selected,
    steered,
    asking,
    explained,
    extent: segment,
    name: answer.said.names[selected],
    worded: words.length <= MOST_WORDS_UNASKED ? explained(["words"]).answer : null,
    nouns: (model, action = "box_nouns") => asking(action, { segment, phrases: state.phrases, model }),
  };
}

function opened() {
  const { source } = state;
  if (!source) return { error: state.asked === null ? null : "Add a clip or a photo first, or try an example." };
  if (!("upload" in source || "example" in source)) {
    if (!passing.file) return { error: "The upload was cut off by the reload. Add the file again." };
    const { upload, error } = need(passing.file, send, "upload");
    if (upload) update({ source: { ...source, upload } });
    return { error };
  }
  const { media, error, phase } = need({ action: "open", upload: source.upload, example: source.example });
  return { media, error, isOpen: phase === "done" };
}
