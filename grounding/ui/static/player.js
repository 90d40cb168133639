// The video. It tries the repackaged upload, and asks for a transcoded copy only if this browser cannot show that.

import { h } from "./dom.js";
import { need } from "./jobs.js";
import { redraw } from "./state.js";
import { button } from "./widgets.js";

export const video = Object.assign(document.createElement("video"), { playsInline: true, preload: "auto" });
let [upload, needsCopy, played, cued] = [null, false, null, null];
let movedByHand = (_time) => {};

function eachFrame() {
  if (played && !video.seeking && video.currentTime >= played[1] - 0.06) {
    played = null;
    video.pause();
  }
  redraw();
  if (!video.paused) requestAnimationFrame(eachFrame);
}

video.onplay = eachFrame;
video.onpause = video.onseeked = video.onvolumechange = () => redraw();
video.onseeking = () => {
  if (played && !(played[0] <= video.currentTime && video.currentTime < played[1])) played = null;
};
video.onerror = video.onloadedmetadata = () => {
  if (video.error?.code === MediaError.MEDIA_ERR_NETWORK) return setTimeout(reload, 1000);
  needsCopy ||= Boolean(video.error || !video.videoWidth); // with no picture it would play the sound alone
  redraw();
};

function reload(url = video.getAttribute("src")) {
  const time = video.currentTime;
  video.src = url;
  video.currentTime = time;
}

export function seek(time) {
  played = null;
  video.currentTime = time;
  redraw();
}

export function seekByHand(time) {
  seek(time);
  movedByHand(time);
}

/** Plays a span, and pauses at its end unless the visitor has gone elsewhere. */
export function play([start, end]) {
  seek(start + 0.01);
  played = [start, end];
  video.play().catch(() => {}); // a pause or a new seek interrupts it, harmlessly
}

/** Goes to a time once for each `reason`, unless the visitor is watching. */
export function cue(time, reason) {
  if (cued !== reason && video.paused) seek(time);
  cued = reason;
}

export function toggle() {
  if (video.paused) return seek(video.ended ? 0 : video.currentTime), video.play().catch(() => {});
  video.pause();
  movedByHand(video.currentTime);
}

/** The video, and what covers it while a copy is being made. */
export function screen(media, onMoved) {
  movedByHand = onMoved ?? (() => {});
  if (upload !== media.upload) {
    [upload, needsCopy, played, cued] = [media.upload, !media.url, null, null];
    media.url ? (video.src = media.url) : video.removeAttribute("src");
    video.load();
  }
  const copy = needsCopy && need({ action: "transcode", upload });
  if (copy.url && video.getAttribute("src") !== copy.url) reload(copy.url);
  const waiting = copy.error ??
    (copy.phase === "stopped"
      ? "Converting was stopped."
      : "Converting the clip for your browser. You can ask about it meanwhile.");
  return [
    video,
    copy && !copy.url && h("div.cover", { style: `background-image:url("${media.filmstrip[0]}")` }, waiting),
  ];
}

export function transport(media) {
  const oninput = ({ target }) => seek(Number(target.value));
  const onchange = () => movedByHand(video.currentTime);
  return [
    button(video.paused ? "Play" : "Pause", toggle),
    h("input", {
      type: "range",
      "aria-label": "Time",
      max: media.duration,
      step: 0.1,
      value: video.currentTime.toFixed(1),
      oninput,
      onchange,
    }),
    h("time", {}, `${video.currentTime.toFixed(1)} s`),
    button(video.muted ? "Unmute" : "Mute", () => (video.muted = !video.muted)),
  ];
}
