// The heat map, each proposal's share of the match, and the deletion test of those shares.

import { capital, h } from "../dom.js";
import { chosenMarks, markOf, select } from "../marks.js";
import { cue, video } from "../player.js";
import { state, update } from "../state.js";
import { awaiting, axis, choice, how, legend, lines, measured, numberField, scale, term, toggle } from "../widgets.js";

const SHARES_LISTED = 5;
const METHODS = [["gradient_x_activation", "Gradient × activation"], ["gradient_sum", "The paper's Eq. 3"]];

export function gradCam(scene) {
  const heat = scene.explained(["heat"], { frame: state.frame });
  const sets = scene.explained([], { ...scene.steered, proposal: 0 });
  const test = scene.explained(["deletion"], { method: state.method, proposal: 0 });
  const { proposals, set_size } = (sets.answer ?? scene.answer).explanation;
  const ofFrame = heat.answer?.said.frame &&
    ` The picture's is of the frame at ${heat.answer.said.frame}; click the filmstrip for another.`;
  const panel = [
    how(
      term("Grad-CAM"),
      ` follows the score of ${scene.name} back to the ${scene.isClip ? "seconds and " : ""}pixels that it drew on.`,
      ofFrame,
    ),
    legend(["heat", "little to much"], ["critical", "critical"], ["inessential.dashed", "inessential"]),
    awaiting(heat, "Drawing the heat map"),
    h("h3", {}, "What the match depends on"),
    how(
      ...[
        "The ",
        term("match"),
        " is the mean of the three best scores. Up to M proposals with the largest share in it are ",
      ],
      ...[term("critical"), ", and as many of the rest, at random, are ", term("inessential"), "."],
    ),
    h("div.list.shares", { "data-method": sets.answer?.explanation.method }, shares(scene, proposals)),
    h(
      "div.row",
      {},
      numberField("M", state.size ?? set_size, [1, Math.max(1, proposals.length >> 1)], (size) => update({ size })),
      choice("Formula", state.method, METHODS, (method) => update({ method })),
    ),
    h("h3", {}, "Can those shares be trusted?"),
    test.answer ? deletion(test.answer.explanation.deletion) : awaiting(test, "Testing"),
  ];
  const inSets = proposals.filter(({ set }) => set).map((proposal) => markOf(proposal, proposal.set));
  return {
    panel,
    dimmed: true,
    ...heatOf(heat.answer),
    marks: [...inSets, chosenMarks(scene).at(-1)],
    onMoved: (frame) => update({ frame }),
  };
}

/** A clip's heat map is of one frame, so it is shown only while the player rests there. */
export function heatOf(answer) {
  if (!answer) return {};
  const { said, explanation: { frame, seconds, proposal } } = answer;
  if (!seconds) return { heat: said.heat };
  cue(frame, [answer.sentence, proposal, frame].join());
  return {
    heat: video.paused && Math.abs(video.currentTime - frame) < 0.06 && said.heat,
    seconds: { url: said.seconds, count: seconds.length },
  };
}

function shares(scene, proposals) {
  const largest = [...proposals.keys()].sort((a, b) => proposals[b].share - proposals[a].share).slice(0, SHARES_LISTED);
  return largest.map((n) => {
    const { share, contribution, set } = proposals[n];
    const name = capital(scene.answer.said.names[n]) + (contribution < 0 ? ", against" : "");
    return toggle(
      measured(name, share, set ?? "low", `${(100 * share).toFixed(1)}%`),
      n === scene.selected,
      () => select(scene, n),
    );
  });
}

function deletion({ deleted, at_random, by_score, by_contribution, verdict, reason }) {
  const curve = (values) => values.map((value, n) => [deleted[n] / deleted.at(-1), value]);
  const curves = [["low.dashed", curve(at_random)], ["match.dotted", curve(by_score)], [
    "critical",
    curve(by_contribution),
  ]];
  return [
    h("p.deletion", {}, h("strong", {}, `${capital(verdict)}. `), reason),
    h(
      "div.chart",
      { role: "img", "aria-label": "The match as proposals are blanked" },
      scale(),
      h("div.field", {}, lines(curves)),
      axis(["none blanked", `all ${deleted.at(-1)}`]),
    ),
    legend(["critical", "largest share first"], ["match.dotted", "best score first"], ["low.dashed", "at random"]),
  ];
}
