// The upload, with what the view draws on it. For a clip the timeline is under it.
// A view gives { marks, heat, seconds, links, curves, dimmed, removed, onRemove, onMoved }, each of which it may leave out.

import { extentOf, h, nearest, percent } from "./dom.js";
import { select } from "./marks.js";
import * as player from "./player.js";
import { passing, redraw } from "./state.js";
import { axis, button, lines, scale } from "./widgets.js";

const LEAST_DRAG = 0.015; // of the picture or the timeline; less is a click

export function stage(scene, view) {
  const { media, isClip } = scene;
  const [width, height] = media.size;
  const marks = [...(view.removed ?? []).map((extent) => ({ extent, kind: "removed" })), ...view.marks];
  const picture = h(
    "div.picture",
    {
      style: `--aspect:${width / height}`,
      "data-dimmed": Boolean(view.dimmed),
      ...(isClip ? { onclick: player.toggle } : pointing(scene, view)),
    },
    isClip ? player.screen(media, view.onMoved) : h("img", { src: media.url, alt: "Your photo", draggable: "false" }),
    view.heat && h("img.heat", { src: view.heat, alt: "The heat map", draggable: "false" }),
    h(
      "div.marks",
      {},
      [...marks, ...dragged(scene)].filter(({ extent }) => extent.length === 4).map((mark) => box(mark, media)),
    ),
    !isClip && links(view.links, ({ box: [x1, y1, x2, y2] }) => [(x1 + x2) / 2 / width, (y1 + y2) / 2 / height]),
  );
  const whole = document.fullscreenEnabled && button("Full screen", fullScreen, { class: "enlarge" });
  return h(
    `section.stage.${isClip ? "clip" : "photo"}`,
    { key: media.upload, "aria-label": "The stage" },
    h("div.screen", {}, picture),
    h("div.transport", {}, isClip && player.transport(media), whole),
    isClip && timeline(scene, view, [...marks, ...dragged(scene)].filter(({ extent }) => extent.length === 2)),
  );
}

function fullScreen({ target }) {
  return document.fullscreenElement ? document.exitFullscreen() : target.closest(".stage").requestFullscreen();
}

export function box({ extent: [x1, y1, x2, y2], kind, score = 0, label = null }, { size: [width, height] }) {
  const [left, top, across, down] = [x1 / width, y1 / height, (x2 - x1) / width, (y2 - y1) / height];
  const place = `left:${percent(left)};top:${percent(top)};width:${percent(across)};height:${percent(down)}`;
  const style = `${place};--score:${score}`;
  // The label stands outside the box, so that it hides no small thing, and on the side where there is room.
  const [side, room] = left > 0.5 ? ["right", left + across] : ["left", 1 - left];
  const level = top > 0.08 ? "above" : top + down < 0.92 ? "below" : "within";
  return h(
    `div.box.${kind}`,
    { style },
    label && h(`span.tag.${side}.${level}`, { style: `max-width:${100 * room}cqw` }, label),
  );
}

function timeline(scene, view, marks) {
  const { duration, filmstrip, ticks } = scene.media;
  const across = ([start, end]) => `left:${percent(start / duration)};width:${percent((end - start) / duration)};`;
  const spans = (wanted) => marks.filter(({ kind }) => wanted === /answer|other|rival|removed|suggested/.test(kind));
  const bar = ({ extent, kind, score }) =>
    h(`div.window.${kind}`, { style: `${across(extent)}bottom:${percent(score)};--score:${score}` });
  const seen = (scene.answer?.seen ?? []).map((span) => h("div.seen", { style: across(span) }));
  const strip = view.seconds && `width:${percent(view.seconds.count / duration)}`;
  return h(
    "div.timeline",
    {},
    scale(),
    h(
      "div.track",
      pointing(scene, view),
      h("div.filmstrip", {}, filmstrip.map((src) => h("img", { src, alt: "", draggable: "false" }))),
      h(
        "div.ribbon",
        {},
        seen,
        strip && h("img.seconds", { src: view.seconds.url, style: strip, alt: "The heat of each second" }),
      ),
      h("div", {}, spans(true).map(({ extent, kind }) => h(`div.band.${kind}`, { style: across(extent) }))),
      h(
        "div.field",
        {},
        h("div", {}, !view.curves && marks.filter(({ score }) => score !== undefined).map(bar)),
        view.curves && lines(view.curves),
        links(view.links, ({ start, end, score }) => [(start + end) / 2 / duration, 1 - score]),
      ),
      h("div.playhead", { style: `left:${percent(player.video.currentTime / duration)}` }),
    ),
    axis(ticks),
  );
}

function links(pairs = [], centre) {
  const line = (pair) => {
    const [x1, y1, x2, y2] = pair.flatMap(centre).map(percent);
    return [h("line", { x1, y1, x2, y2 }), h("line.head", { x1: x2, y1: y2, x2, y2 })];
  };
  return h("svg.links", { "aria-hidden": "true" }, pairs.map(line));
}

// A drag takes something away, in a view that allows it. A click selects, or on the filmstrip seeks.
function pointing(scene, { onRemove }) {
  const place = ({ currentTarget, clientX, clientY }) => {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
  };
  return {
    "data-drags": Boolean(onRemove),
    onpointerdown(event) {
      if (event.button) return;
      passing.drag = { from: place(event), to: place(event), removes: Boolean(onRemove) };
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (passing.drag) passing.drag.to = place(event);
      if (passing.drag) redraw();
    },
    onpointercancel: () => (passing.drag = null),
    onpointerup(event) {
      if (!passing.drag) return;
      passing.drag.to = place(event);
      const [removed] = dragged(scene);
      passing.drag = null;
      return removed ? onRemove(removed.extent) : clicked(scene, place(event), event);
    },
  };
}

function dragged({ media, isClip }) {
  if (!passing.drag?.removes) return [];
  const { from, to } = passing.drag;
  const axes = isClip ? [0] : [0, 1];
  if (axes.some((n) => Math.abs(to[n] - from[n]) < LEAST_DRAG)) return [];
  const edges = [Math.min, Math.max].flatMap((end) =>
    axes.map((n) => end(from[n], to[n]) * (media.duration ?? media.size[n]))
  );
  const extent = edges.map(Math.round); // a clip is cut by whole seconds
  return extent[0] < extent[axes.length] ? [{ extent, kind: "removed" }] : [];
}

function clicked(scene, point, { currentTarget, clientX, clientY }) {
  const { media, isClip, proposals } = scene;
  const [x, y] = point;
  const field = currentTarget.querySelector(".field")?.getBoundingClientRect();
  if (isClip && (!proposals || clientY < field.top)) return player.seekByHand(x * media.duration);
  if (!proposals) return;

  const fromWindow = ({ start, end, score }) => {
    const [left, right] = [start, end].map((time) => field.left + (time / media.duration) * field.width);
    return Math.hypot(Math.max(left - clientX, 0, clientX - right), field.bottom - score * field.height - clientY);
  };
  // Of the boxes round the click, a good score counts, and so does a close fit.
  const fromBox = (proposal) => {
    const [x1, y1, x2, y2] = extentOf(proposal).map((edge, n) => edge / media.size[n % 2]);
    return x1 <= x && x <= x2 && y1 <= y && y <= y2
      ? ((x2 - x1) * (y2 - y1)) ** 0.5 / (proposal.score + 1e-9)
      : Infinity;
  };
  const chosen = nearest(proposals, isClip ? fromWindow : fromBox);
  if (isClip || fromBox(chosen) < Infinity) select(scene, proposals.indexOf(chosen));
}
