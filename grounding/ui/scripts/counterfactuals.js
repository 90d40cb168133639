// The original beside the six transformations that training uses.

const LEVEL_NAMES = {
  feature: "Swap their pictures",
  interaction: "Swap their words",
  relation: "Rewire their links",
};
const EDGES_DRAWN = 14;

function counterfactualsPanel({ media, state, explainAgain, noun }) {
  const [original, grid] = [make("div.original"), make("div.six")];
  const picked = () => state.question.explain.damage ?? [];
  const toggle = (n) => explainAgain({ damage: picked().includes(n) ? picked().filter((m) => m !== n) : [...picked(), n] });
  const reset = button("Damage the critical set", () => explainAgain({ damage: [] }));

  function card(run, { proposals, alignment }) {
    const set = run.kind === "destructive" ? "critical" : "inessential";
    const firstFew = (edges, kind) => edges.slice(0, EDGES_DRAWN).map(([to, from]) => [to, from, kind]);
    const links = [...firstFew(run.removed_edges, "removed"), ...firstFew(run.added_edges, `added.${set}`)];
    const map = proposalMap(media, proposals, { scores: run.scores, winner: run.winner, links, kind: (n) => run.changed.includes(n) && set });
    const change = run.alignment - alignment;
    const moved = overlap(proposals[run.winner], proposals[0]) > 0.5 ? (run.winner ? "shifts to" : "stays at") : "moves to";
    const edges = `${run.removed_edges.length} cut (dotted), ${run.added_edges.length} made (solid); a few are drawn.`;
    return make(
      "figure.card",
      { "data-run": `${run.level}-${run.kind}`, "data-alignment": run.alignment },
      make("h4", {}, LEVEL_NAMES[run.level], make("small", {}, `${run.level} level, ${run.kind}`)),
      map,
      meter(run.alignment, set),
      make("p", {}, make("strong", {}, `Match ${two(run.alignment)}`), ` (${change < -0.005 ? "−" : "+"}${two(Math.abs(change))}). The answer ${moved} ${describe(proposals[run.winner], media)}.`),
      make("p.how", {}, run.level === "relation" ? edges : `${run.changed.length} changed.`),
    );
  }

  function explained(explanation) {
    const { proposals, alignment, counterfactuals, seed } = explanation;
    const kind = (n) => picked().includes(n) && "critical";
    const map = proposalMap(media, proposals, { winner: 0, kind, pick: toggle, label: "Pick proposals to damage" });
    reset.disabled = !picked().length;
    grid.dataset.seed = seed;
    const caption = make("p", {}, make("strong", {}, `Match ${two(alignment)}`), `. Click ${noun === "box" ? "boxes" : "windows"} here to damage those in place of the critical set.`);
    fill(original, make("figure.card", {}, make("h4", {}, "Original", make("small", {}, "nothing changed")), map, meter(alignment, "match"), caption));
    const row = (kind, title) => [make(`h4.row.${kind}`, {}, title), counterfactuals.filter((run) => run.kind === kind).map((run) => card(run, explanation))];
    fill(grid, row("destructive", picked().length ? `Damage the ${picked().length} that you picked` : "Damage the critical ones"), row("robust", "Damage the inessential ones"));
  }

  const controls = make(
    "div.controls",
    {},
    button("Draw again", () => explainAgain({ seed: (state.question.explain.seed ?? 0) + 1 })),
    button(`Pick the selected ${noun}`, () => toggle(state.selected)),
    reset,
  );
  const how = "If the account above is right, damaging the critical proposals should sink the match, and damaging the inessential ones should not.";
  return { node: panel("counterfactuals", "What if it had been different?", how, controls, make("div.beside", {}, original, grid)), explained };
}
