// Describing elements, and bringing the page into line with a description.
// Text is only ever added as text nodes, so whatever a visitor types stays text.

const SVG = ["svg", "line", "polyline", "image"];

/** `tag` may carry classes, as in "div.box.guess". A child that is false or null leaves an empty place. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return { name, attributes: { class: classes.join(" ") || null, ...attributes }, children: children.flat(Infinity) };
}

/** Changes as little as it can, so that focus, typing and dragging go on undisturbed. */
export function draw(parent, children) {
  children.forEach((child, place) => {
    const old = parent.childNodes[place];
    const node = updated(old, child);
    if (node !== old) old ? old.replaceWith(node) : parent.append(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function updated(old, child) {
  if (child instanceof Node) return child;
  if (!child?.name) {
    const text = child || child === 0 ? String(child) : "";
    return old?.nodeType === Node.TEXT_NODE && old.data === text ? old : document.createTextNode(text);
  }
  const { name, attributes, children } = child;
  const isSame = old?.described && old.localName === name && old.described.key === attributes.key;
  const node = isSame ? old : created(name);
  draw(node, children);
  for (const key of Object.keys({ ...node.described, ...attributes })) {
    const value = attributes[key];
    if (key.startsWith("on")) node[key] = value ?? null;
    else if (key === "value") node.value !== String(value) && (node.value = value);
    else if (value === node.described?.[key]) continue;
    else if (value === false || value === null || value === undefined) node.removeAttribute(key);
    else node.setAttribute(key, value);
  }
  node.described = attributes;
  return node;
}

function created(name) {
  return SVG.includes(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
}

export const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;
export const two = (number) => number.toFixed(2).replace(/^-(?=0\.00)/, "").replace("-", "−");
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const extentOf = ({ box, start, end }) => box ?? [start, end];
export const toggled = (list, item) => (list.includes(item) ? list.filter((each) => each !== item) : [...list, item]);
export const nearest = (items, distance) => items.reduce((a, b) => (distance(b) < distance(a) ? b : a));
