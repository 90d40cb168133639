// The video. It tries the repackaged upload, and asks for a transcoded copy only if this browser cannot show that.

function createPlayer(media, askForCopy) {
  const video = make("video", { src: media.url, controls: "", playsinline: "", preload: "auto" });
  const cover = make("div.cover", { style: `background-image:url("${media.filmstrip[0]}")` });
  let state = "trying"; // then "waiting", "interrupted" or "transcoded"

  function wait(percent) {
    state = "waiting";
    fill(cover, make("p", {}, `Converting the clip for your browser: ${percent}%`), make("p", {}, "You can ask about it meanwhile."));
  }

  function ask() {
    wait(0);
    askForCopy();
  }

  function failed() {
    if (state === "trying" && video.isConnected) ask();
  }

  function update({ percent, url }) {
    if (state === "transcoded") return;
    if (!url) return wait(percent);
    const time = video.currentTime;
    state = "transcoded";
    video.src = url;
    video.currentTime = time;
    fill(cover);
  }

  function interrupt() {
    if (state !== "waiting") return;
    state = "interrupted";
    fill(cover, make("div.controls", {}, button("Convert the clip for playing", ask)));
  }

  video.addEventListener("error", failed);
  video.addEventListener("loadedmetadata", () => video.videoWidth || failed()); // it would play the sound alone
  if (!media.url) ask();
  return { video, cover, update, interrupt };
}
