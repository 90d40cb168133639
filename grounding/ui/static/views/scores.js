// Every proposal by its score, and the links that carried the selected one.

import { capital, h, two } from "../dom.js";
import { chosenMarks, linkLines, scoreMarks, select, thingMarks } from "../marks.js";
import { how, legend, numberField, term } from "../widgets.js";

export function scores(scene) {
  const { proposals, selected, isClip } = scene;
  const own = selected ? scene.explained([]).answer : scene.answer;
  const { names } = scene.answer.said;
  const link = ({ sender, receiver, effect }) =>
    h("li", {}, `From ${names[sender]} to ${names[receiver]}: ${two(effect)}`);
  const panel = [
    how(
      `The model weighs ${proposals.length} `,
      term("proposals"),
      isClip
        ? ": stretches of the clip, drawn as bars under the filmstrip. Each gets a "
        : ": boxes in the photo. Each gets a ",
      term("score"),
      ` from 0 to 1 for how well it fits the sentence. Click one to ${isClip ? "play" : "select"} it.`,
    ),
    legend(["low", "low score"], ["match", "high score"], ["link", "link"]),
    h(
      "div.row",
      {},
      numberField(
        "Selected, 1 being the best",
        selected + 1,
        [1, proposals.length],
        (number) => select(scene, number - 1),
      ),
      h("p.selection", {}, h("strong", {}, capital(scene.name)), ` scores ${two(proposals[selected].score)}.`),
    ),
    h("h3", {}, "Links"),
    how(
      "Proposals pass each other messages along ",
      term("links"),
      ", such as “I am one of these too, and ahead of you”.",
    ),
    own && [h("p.links-note", {}, own.explanation.links_note), h("ul", {}, own.explanation.links.map(link))],
  ];
  return {
    panel,
    dimmed: !isClip,
    marks: [...scoreMarks(proposals), ...chosenMarks(scene), ...thingMarks(scene)],
    links: own ? linkLines(own) : [],
  };
}
