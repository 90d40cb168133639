// Proposals in their place: windows on a timeline, or boxes on the photo. Every panel draws them with this.

const scoreColour = (score) => `color-mix(in oklab, var(--match) ${percent(Math.sqrt(score))}, var(--no-match))`;

function describe({ start, end, box }, { size }) {
  if (!box) return `${clock(start)} to ${clock(end)}`;
  const [x, y] = [0, 1].map((axis) => Math.min(4, Math.floor((2.5 * (box[axis] + box[axis + 2])) / size[axis])));
  const place = [["top", "upper", "", "lower", "bottom"][y], ["far left", "left", "", "right", "far right"][x]];
  return `the box at the ${place.filter(Boolean).join(" ") || "centre"}`;
}

const capital = (text) => text[0].toUpperCase() + text.slice(1);

function overlap(a, b) {
  const [p, q] = [a, b].map((proposal) => proposal.box ?? [proposal.start, 0, proposal.end, 1]);
  const area = ([x1, y1, x2, y2]) => Math.max(0, x2 - x1) * Math.max(0, y2 - y1);
  const shared = area(p.map((edge, n) => (n < 2 ? Math.max : Math.min)(edge, q[n])));
  return shared / (area(p) + area(q) - shared);
}

function boxStyle([x1, y1, x2, y2], [width, height]) {
  const [left, top, across, down] = [x1 / width, y1 / height, (x2 - x1) / width, (y2 - y1) / height].map(percent);
  return `left:${left};top:${top};width:${across};height:${down};`;
}

function spanStyle({ start, end }, duration) {
  return `left:${percent(start / duration)};width:${percent((end - start) / duration)};`;
}

function picture(url, [width, height], ...children) {
  const style = `--aspect:${width / height}`;
  return make("div.picture", { style }, url && make("img", { src: url, alt: "", draggable: "false" }), children);
}

function filmstrip(urls) {
  return make("div.filmstrip", {}, urls.map((src) => make("img", { src, alt: "" })));
}

function timeAxis(start, end) {
  return make("div.axis", {}, [0, 0.5, 1].map((share) => make("span", {}, clock(start + share * (end - start)))));
}

// options: scores (else the proposals' own), kind(n) for a class, winner, links [[n, m, class]], pick(n), label, strip
function proposalMap(media, proposals, options = {}) {
  const scores = options.scores ?? proposals.map((proposal) => proposal.score);
  const isClip = "duration" in media;
  const centre = (n) => {
    const { start, end, box } = proposals[n];
    if (isClip) return [(start + end) / 2 / media.duration, 1 - scores[n]];
    return [(box[0] + box[2]) / 2 / media.size[0], (box[1] + box[3]) / 2 / media.size[1]];
  };
  const marks = proposals.map((proposal, n) => {
    const place = isClip ? `${spanStyle(proposal, media.duration)}bottom:${percent(scores[n])};` : boxStyle(proposal.box, media.size);
    const style = `${place}--colour:${scoreColour(scores[n])};--score:${scores[n]}`;
    const kinds = [isClip ? "window" : "box", options.kind?.(n), n === options.winner && "winner"].filter(Boolean);
    const title = `${capital(describe(proposal, media))}, score ${two(scores[n])}`;
    return make(`div.${kinds.join(".")}`, { style, title, "data-proposal": n });
  });
  const links = (options.links ?? []).map(([n, m, kind]) => {
    const [x1, y1, x2, y2] = [...centre(n), ...centre(m)].map(percent);
    return make(`line.${kind}`, { x1, y1, x2, y2 });
  });
  const layers = [marks.toReversed(), make("svg.links", {}, links)];
  const band = isClip && proposals[options.winner] && make("div.band", { style: spanStyle(proposals[options.winner], media.duration) });
  const field = isClip ? make("div.field", {}, band, layers) : picture(media.url, media.size, layers);
  if (options.pick) makePickable(field, marks, isClip, options);
  if (!isClip) return field;
  const scale = make("div.scale", {}, make("span", {}, "1"), make("span", {}, "0"));
  return make("div.timeline", {}, options.strip && filmstrip(media.filmstrip), make("div.plot", {}, scale, field), timeAxis(0, media.duration));
}

// Marks are thin and overlap, so a click takes the nearest one: for a box, the nearest outline.
function makePickable(field, marks, isClip, { pick, label }) {
  const distance = ({ clientX: x, clientY: y }, mark) => {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    const outside = Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
    if (isClip) return outside;
    return outside ? outside + 1 : Math.min(x - left, right - x, y - top, bottom - y) * (1.05 - mark.style.getPropertyValue("--score"));
  };
  field.classList.add("pickable");
  field.setAttribute("role", "img");
  field.setAttribute("aria-label", label);
  field.addEventListener("click", (event) => {
    const distances = marks.map((mark) => distance(event, mark));
    pick(distances.indexOf(Math.min(...distances)));
  });
}
