// Small charts. Lines are SVG stretched to fit, and labels are HTML, so text keeps its size on a phone.

function lineChart(series, { xs, from, to, top = 1, label, axis }) {
  const lines = series.map(([kind, values]) => {
    const points = values.map((value, n) => `${(100 * (xs[n] - from)) / (to - from)},${100 - (100 * value) / top}`);
    return make(`polyline.${kind}`, { points: (points.length > 1 ? points : [...points, ...points]).join(" ") });
  });
  const drawing = make("svg.lines", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, lines);
  const scale = make("div.scale", {}, make("span", {}, top === 1 ? "1" : top.toFixed(1)), make("span", {}, "0"));
  return make("div.chart", { role: "img", "aria-label": label }, make("div.plot", {}, scale, make("div.field", {}, drawing)), axis);
}

function axisOf(...labels) {
  return make("div.axis", {}, labels.map((label) => make("span", {}, label)));
}

function contributionBars(proposals) {
  const values = proposals.map((proposal) => proposal.contribution);
  const [low, high] = [Math.min(0, ...values), Math.max(1e-12, ...values)];
  const bars = proposals.map(({ contribution, set }, n) => {
    const across = `left:${percent(n / values.length)};width:${percent(0.85 / values.length)};`;
    const up = `bottom:${percent((Math.min(0, contribution) - low) / (high - low))};height:${percent(Math.abs(contribution) / (high - low))}`;
    return make(`div.bar.${set ?? "neither"}`, { style: across + up, title: `Proposal ${n + 1}: ${contribution.toPrecision(2)}` });
  });
  const scale = make("div.scale", {}, make("span", {}, high.toPrecision(2)), make("span", {}, low < -0.05 * high ? low.toPrecision(1) : "0"));
  const plot = make("div.plot", {}, scale, make("div.field", {}, bars));
  return make("div.chart", { role: "img", "aria-label": "Each proposal's contribution" }, plot, axisOf("best score", "worst score"));
}

function meter(value, kind) {
  return make("div.meter", {}, make(`div.${kind}`, { style: `width:${percent(value)}` }));
}
