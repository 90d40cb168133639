// Building elements. Text is only ever added as text nodes, so whatever a visitor types stays text.

function make(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const drawn = ["svg", "line", "polyline", "image"].includes(name);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== null && value !== false) node.setAttribute(key, value);
  }
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;
const two = (number) => number.toFixed(2);
const button = (label, onclick, attributes = {}) => make("button", { type: "button", onclick, ...attributes }, label);

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  if (tenths < 600) return `${tenths / 10}\u00a0s`;
  return `${Math.floor(tenths / 600)}:${String((tenths % 600) / 10).replace(/^\d(?!\d)/, "0$&")}`;
}

function panel(name, title, howToRead, ...children) {
  const summary = make("summary", {}, make("h3", {}, title));
  return make("details.panel", { open: "", "data-panel": name }, summary, make("p.how", {}, howToRead), children);
}

function legend(...entries) {
  return make("p.legend", {}, entries.map(([kind, label]) => make("span", {}, make(`i.key.${kind}`), label)));
}

function textForm(label, input, action, submit) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(input.value);
  };
  return make("form.controls", { onsubmit }, make("label.grow", {}, label, input), make("button", {}, action));
}
