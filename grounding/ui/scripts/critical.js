// Grad-CAM: each proposal's contribution, the two sets, and the deletion test of both.

function criticalPanel({ media, answer, explainAgain }) {
  const { proposals, set_size } = answer.explanation;
  const body = make("div.columns.three");
  const size = make("output", {}, set_size);
  const slider = make("input", {
    type: "range",
    min: 1,
    max: Math.max(1, Math.floor(proposals.length / 2)),
    value: set_size,
    oninput: () => fill(size, slider.value),
    onchange: () => explainAgain({ set_size: Number(slider.value) }),
  });
  const method = make(
    "select",
    { onchange: () => explainAgain({ method: method.value }) },
    make("option", { value: "gradient_x_activation" }, "Gradient × activation"),
    make("option", { value: "gradient_sum" }, "Gradient sum (the paper's Eq. 3)"),
  );

  function explained({ proposals, deletion, method }) {
    const { deleted, by_contribution, at_random } = deletion;
    const area = (values) => values.slice(1).reduce((sum, value, n) => sum + (value + values[n]) * (deleted[n + 1] - deleted[n]), 0);
    const faithful = area(by_contribution) < 0.9 * area(at_random);
    const curves = lineChart([["low", at_random], ["critical", by_contribution]], {
      xs: deleted,
      from: 0,
      to: deleted.at(-1),
      top: Math.ceil(10 * Math.max(0.01, ...by_contribution, ...at_random)) / 10,
      label: "Alignment as proposals are blanked",
      axis: axisOf("none blanked", `all ${deleted.at(-1)}`),
    });
    const map = proposalMap(media, proposals, { kind: (n) => proposals[n].set ?? "neither", winner: 0 });
    const reading = faithful ? "It falls faster than at random, so this account holds here." : "It falls no faster than at random, so do not trust this account here.";
    body.dataset.method = method;
    fill(
      body,
      make("figure", {}, make("h4", {}, "The two sets"), map, legend(["critical", "critical"], ["inessential", "inessential (a random few of the rest)"])),
      make("figure", {}, make("h4", {}, "Contribution to the match"), contributionBars(proposals)),
      make("figure", {}, make("h4", {}, "The match as they are blanked"), curves, legend(["critical", "largest first"], ["low.dashed", "at random"]), make("p.reading", {}, reading)),
    );
  }

  const controls = make("div.controls", {}, make("label", {}, make("span", {}, "Size of each set, M: ", size), slider), make("label", {}, "Grad-CAM formula", method));
  const how = `The critical proposals, in orange, are those that the match depends on most, so blanking them first should make it collapse.`;
  return { node: panel("critical", "What did the answer depend on?", how, controls, body), explained };
}
