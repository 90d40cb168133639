// Small parts that several views share. Lines are SVG stretched to fit, so their labels keep their size on a phone.

import { h, percent, two } from "./dom.js";

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);
export const toggle = (label, isOn, onclick, attributes = {}) =>
  button(label, onclick, { "aria-pressed": String(isOn), ...attributes });
export const how = (...text) => h("p.how", {}, text);
export const term = (word) => h("dfn", {}, word);
export const meter = (value, kind) =>
  h("span.meter", {}, h(`span.${kind}`, { style: `width:${percent(Math.max(0, value))}` }));
export const legend = (...entries) =>
  h("p.legend", {}, entries.map(([kind, label]) => h("span", {}, h(`i.${kind}`), label)));

/** One line of a list: a name, a bar and its value. */
export const measured = (
  name,
  value,
  kind,
  shown = two(value),
) => [h("span", {}, name), meter(value, kind), h("span", {}, shown)];

export function numberField(label, value, [min, max], change) {
  const onchange = ({ target }) => {
    target.value = Math.min(max, Math.max(min, Math.round(target.value) || min));
    change(Number(target.value));
  };
  // What is being typed must not be drawn over.
  const typing = [...document.querySelectorAll("input")].find((field) => field.matches(`:focus[name="${label}"]`));
  const shown = typing?.dataset.of === String(value) ? typing.value : value;
  return h(
    "label",
    {},
    label,
    h("input", { type: "number", name: label, min, max, value: shown, "data-of": value, onchange }),
  );
}

export function choice(label, value, options, change) {
  const listed = options.map(([own, name]) => h("option", { value: own }, name));
  return h("label", {}, label, h("select", { value, onchange: ({ target }) => change(target.value) }, listed));
}

export function textForm(label, value, oninput, action, submit) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(value);
  };
  return h(
    "form.row",
    { onsubmit },
    h("label.grow", {}, label, h("input", { type: "text", value, oninput })),
    h("button", {}, action),
  );
}

/** What stands in for a job's result: its error, or that it is on its way. */
export function awaiting(job, doing) {
  if (job.error) return h("p.notice", { role: "alert" }, job.error);
  return h("p.how.awaiting", {}, { running: `${doing}…`, stopped: "Stopped before this was ready." }[job.phase]);
}

/** `series` is a list of [kind, points], each point [x, y] from 0 to 1. */
export function lines(series) {
  const points = (own) => own.map(([x, y]) => `${100 * x},${100 - 100 * y}`).join(" ");
  const drawn = series.map(([kind, own]) => h(`polyline.${kind}`, { points: points([own[0], ...own]) }));
  return h("svg.lines", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, drawn);
}

export const axis = (labels) => h("div.axis", {}, labels.map((label) => h("span", {}, label)));
export const scale = () => h("div.scale", {}, h("span", {}, "1"), h("span", {}, "0"));
