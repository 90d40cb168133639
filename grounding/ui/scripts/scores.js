// Every proposal by score, and the selected one's attention and neighbours.

function scoresPanel({ media, answer, stage, state, noun }) {
  const { proposals, words } = answer.explanation;
  const [map, detail] = [make("div.playing"), make("div.selection", { "aria-live": "polite" })];
  const onchange = () => select(Math.min(proposals.length, Math.max(1, Math.round(number.value) || 1)) - 1, true);
  const number = make("input", { type: "number", min: 1, max: proposals.length, onchange });

  function select(chosen, byHand) {
    state.selected = chosen;
    number.value = chosen + 1;
    const proposal = proposals[chosen];
    const kind = (n) => (n === chosen ? "selected" : proposal.neighbours.includes(n) && "neighbour");
    const links = stage.video ? [] : proposal.neighbours.map((n) => [n, chosen, "edge"]);
    const label = `All ${proposals.length} proposals by score`;
    fill(map, proposalMap(media, proposals, { kind, links, winner: 0, strip: true, label, pick: (n) => select(n, true) }));
    const most = Math.max(...proposal.attention);
    const attended = words.map((word, n) => {
      const style = `--share:${percent((0.75 * proposal.attention[n]) / most)}`;
      return make("span.word", { style }, word, make("small", {}, `${Math.round(100 * proposal.attention[n])}%`));
    });
    const kinds = [...new Set(proposal.relations)].map((name) => `${proposal.relations.filter((r) => r === name).length} ${name}`);
    fill(
      detail,
      make("p", {}, make("strong", {}, `${capital(describe(proposal, media))}, score ${two(proposal.score)}.`), " Its attention over the words:"),
      make("p.words", {}, attended),
      make("p", {}, `Its neighbours in the relation graph: ${kinds.join(", ") || "none"}.`),
    );
    if (byHand && stage.video) stage.show(proposal);
  }

  select(0, false);
  const how = stage.video
    ? "Each bar is a stretch of the clip that the model weighed, and the higher and greener it is, the better it matches; click one to play it."
    : "Each box is a place that the model weighed, and the greener and bolder it is, the better it matches; click one to select it.";
  const keys = legend(["low", "low score"], ["match", "high score"], ["selected", "selected"], [stage.video ? "neighbour" : "edge", "its neighbours"]);
  const controls = make("div.controls", {}, make("label", {}, `Selected ${noun}, 1 being the best`, number));
  return { node: panel("scores", "What did it consider?", how, make(stage.video ? "div" : "div.columns", {}, make("div", {}, map, keys), make("div", {}, controls, detail))) };
}
