// The top of the page: the upload itself, the answer in words, and the boxes that move on the playing video.

const nearestTo = (time, points) => points.reduce((a, b) => (Math.abs(b.time - time) < Math.abs(a.time - time) ? b : a));

function seenSoFar({ seen, duration, moments }, media) {
  const share = seen.reduce((sum, [start, end]) => sum + end - start, 0) / duration;
  const parts = seen.map(([start, end]) => make("div.seen", { style: spanStyle({ start, end }, duration) }));
  const strip = make("div.watched", {}, filmstrip(media.filmstrip), parts, make("div.so-far", { style: spanStyle(moments[0], duration) }));
  return make("div.provisional", {}, make("p", {}, make("strong", {}, "Provisional. "), `It has seen ${Math.ceil(100 * share)}% of the clip, marked below.`), strip);
}

function labelledBox(box, size, label, kind = "answer") {
  return make(`div.box.${kind}`, { style: boxStyle(box, size) }, label && make("span.tag", {}, label));
}

// How the sentence was taken, in the order that one would say it.
function readingLine({ thing, attribute, order, counted_from, relation, landmark, landmark_side, negation, plural }, isClip) {
  const denied = (part, text) => text && (negation === part ? `not ${text}` : text);
  const related = relation && [relation, landmark_side, landmark].filter(Boolean).join(" ");
  const every = isClip ? "every time" : "every";
  const parts = [plural ? `${every} ${thing}` : thing, denied("attribute", attribute), denied("place", counted_from ? `the ${order} time` : order), denied("relation", related)];
  return make("p.parts", {}, "Read as: ", parts.filter(Boolean).map((part) => make("span.word", {}, part)));
}

const chance = (share) => `${Math.min(99, Math.round(100 * share))}%`;

function photoVerdict({ matches, reading, certainty, confidence }) {
  const there = `Chance that the thing is there: ${chance(confidence)}.`;
  if (matches.length === 1) return [`${certainty < 0.5 ? "Perhaps this one" : "Found it"}: ${chance(certainty)} sure`, there];
  if (reading?.plural) return [`Found ${matches.length}: ${chance(certainty)} sure of the first`, there];
  return [`One of these ${matches.length}: ${chance(certainty)} for the first`, `They fit about equally well. ${there}`];
}

function clipVerdict({ matches, certainty, confidence, seen }, media) {
  if (seen) return [`So far: ${describe(matches[0], media)}`, ""]; // the chances were fitted on whole clips
  const there = `Chance that it is in the clip at all: ${chance(confidence)}.`;
  if (matches.length === 1) return [describe(matches[0], media), `${certainty < 0.5 ? "Only " : ""}${chance(certainty)} sure of these seconds. ${there}`];
  const inOrder = matches.toSorted((a, b) => a.start - b.start).map((match) => describe(match, media));
  return [`Found ${matches.length} times`, `${inOrder.join("; ")}. ${chance(certainty)} sure of the best. ${there}`];
}

function createStage(media, root, askForCopy) {
  const overlay = make("div.overlay");
  const verdict = make("div.verdict", { "aria-live": "polite" });
  const player = "duration" in media ? createPlayer(media, askForCopy) : null;
  const video = player?.video;
  const screen = video ? make("div.picture", { style: `--aspect:${media.size[0] / media.size[1]}` }, video, overlay, player.cover) : picture(media.url, media.size, overlay);
  let objects = null;
  let stopAt = null;

  function follow() {
    const time = video.currentTime;
    root.style.setProperty("--playhead", percent(time / media.duration));
    if (stopAt !== null && time >= stopAt - 0.06) {
      stopAt = null;
      video.pause();
    }
    const things = objects?.objects.filter(({ track }) => time >= track[0].time && time <= track.at(-1).time) ?? [];
    const points = things.map(({ phrase, track }) => ({ phrase, ...nearestTo(time, track) }));
    fill(overlay, points.filter(({ present }) => present).map(({ box, phrase }) => labelledBox(box, media.size, phrase)));
  }

  function eachFrame() {
    follow();
    if (!video.paused && video.isConnected) requestAnimationFrame(eachFrame);
  }

  if (video) {
    video.addEventListener("play", eachFrame);
    video.addEventListener("seeked", follow);
    video.addEventListener("timeupdate", follow);
  }

  function seek(time) {
    stopAt = null;
    video.currentTime = time;
  }

  // Plays a window, or draws a box.
  function show(proposal, label, kind) {
    if (!video) return fill(overlay, labelledBox(proposal.box, media.size, label, kind));
    seek(proposal.start + 0.01);
    stopAt = proposal.end;
    video.play().catch(() => {}); // a pause or a new seek interrupts it, harmlessly
  }

  function showAnswer(answer) {
    objects = null;
    fill(overlay);
    if (!answer) return fill(verdict, make("p.how", {}, "Now type a sentence and press Find it."));
    const ranked = answer.moments ?? answer.regions;
    const [best] = ranked;
    const kind = (n) => (n === 0 && answer.found ? "answer" : "guess");
    const label = (n) => (n ? `Runner-up ${n}` : answer.found ? answer.sentence : "Best guess");
    const several = !video && answer.matches.length > 1;
    const showBest = () => (several ? fill(overlay, answer.matches.map(({ box }, n) => labelledBox(box, media.size, String(n + 1)))) : show(best, label(0), kind(0)));
    const choices = ranked.map((proposal, n) => {
      const name = video ? describe(proposal, media) : n ? label(n) : several ? "All that fit" : "Best box";
      const parts = [make("span", {}, name), meter(proposal.score, "match"), make("span", {}, two(proposal.score))];
      return make("li", {}, button(parts, () => (n ? show(proposal, label(n), kind(n)) : showBest())));
    });
    const there = `Confidence that it is here: ${chance(answer.confidence)}.`;
    const [headline, sure] = !answer.found ? ["Nothing here matches well", there] : video ? clipVerdict(answer, media) : photoVerdict(answer);
    const guess = answer.found ? "" : ` Its best guess, ${video ? describe(best, media) : "the dashed box"}, is only a guess.`;
    const list = video ? "Best moments, by score. Press to play." : "Best boxes, by score. Press to see.";
    verdict.dataset.found = answer.found;
    verdict.dataset.provisional = Boolean(answer.seen);
    fill(
      verdict,
      make("p.asked", {}, answer.sentence),
      make("h2", {}, headline),
      make("p", {}, sure + guess),
      answer.seen && seenSoFar(answer, media),
      answer.reading && readingLine(answer.reading, video),
      make("p.how", {}, answer.found ? list : "These scores only rank the guesses."),
      make("ol.choices", {}, choices),
    );
    if (!video) showBest();
    else if (video.paused) seek(Math.min(best.start + 0.5, (best.start + best.end) / 2));
  }

  function showObjects(latest) {
    objects = latest;
    follow();
  }

  showAnswer(null);
  return { node: make("div.stage", {}, screen, verdict), player, video, seek, show, showAnswer, showObjects };
}
