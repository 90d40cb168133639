// What a view puts on the stage. A mark is { extent, kind, score, label }: a box on the picture, or a span on the timeline.

import { extentOf } from "./dom.js";
import { play, video } from "./player.js";
import { state, update } from "./state.js";

export const markOf = (proposal, kind, label) => ({ extent: extentOf(proposal), score: proposal.score, kind, label });

/** The one selection of the page. */
export function select(scene, number) {
  update({ selected: number, frame: null });
  if (scene.isClip && state.view !== "grad-cam") play(extentOf(scene.proposals[number]));
}

/** All that match, of which the first has the label; or the best guess, dashed. */
export function answerMarks(answer, kind = "answer", label = null) {
  const [best] = answer.moments ?? answer.regions;
  if (!answer.found || answer.seen) return [markOf(best, `${kind}.guess`, label ? `${label}: a guess` : "a guess")];
  return answer.matches.map((match, n) => (n ? markOf(match, `${kind}.also`) : markOf(match, kind, label))).reverse();
}

/** The selection by its name, over all else that matches. */
export function chosenMarks({ answer, proposals, selected, name }) {
  if (!proposals) return answer ? answerMarks(answer) : [];
  const { matching } = answer.said;
  const kind = matching.includes(selected) ? "answer" : selected ? "other" : "answer.guess";
  const others = matching.filter((n) => n !== selected).map((n) => markOf(proposals[n], "answer.also"));
  return [...others, markOf(proposals[selected], `${kind}.selected`, kind === "answer.guess" ? "a guess" : name)];
}

export function scoreMarks(proposals, scores = proposals.map(({ score }) => score)) {
  return proposals.map((proposal, n) => ({ extent: extentOf(proposal), score: scores[n], kind: "scored" })).reverse();
}

/** The things' boxes at the player's time. */
export function trackMarks(nouns, kind = "answer") {
  const time = video.currentTime;
  return (nouns?.objects ?? []).flatMap(({ phrase, track }) => {
    const point = track.findLast((each, n) => !n || each.time + track[n - 1].time <= 2 * time);
    const isDuring = track[0].time <= time && time <= track.at(-1).time;
    return isDuring && point.present ? [{ extent: point.box, kind, label: phrase }] : [];
  });
}

/** A clip's things are boxed once its moment is found. In a mere guess, whatever looks most like them would be. */
export const thingMarks = (
  scene,
) => (scene.isClip && scene.nouns && scene.answer.found ? trackMarks(scene.nouns().nouns) : []);

export function linkLines({ explanation: { links, proposals } }) {
  return links.map(({ sender, receiver }) => [proposals[sender], proposals[receiver]]);
}
