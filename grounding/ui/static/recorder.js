// Taking a photo or a clip with the camera.

import { draw, h } from "./dom.js";
import { button } from "./widgets.js";

export async function record(bring, refuse) {
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280, facingMode: "environment" } });
  } catch {
    return refuse("The camera cannot be used. Allow it in your browser, or choose a file.");
  }
  const dialog = document.getElementById("workbench").appendChild(document.createElement("dialog"));
  const video = Object.assign(document.createElement("video"), {
    srcObject: stream,
    autoplay: true,
    playsInline: true,
  });
  const recorder = new MediaRecorder(stream);

  function finish(blob, name) {
    if (dialog.open) bring(new File([blob], name));
    dialog.close();
  }

  function photograph() {
    const canvas = Object.assign(document.createElement("canvas"), {
      width: video.videoWidth,
      height: video.videoHeight,
    });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob((blob) => finish(blob, "camera.jpg"), "image/jpeg", 0.92);
  }

  function show() {
    const ready = { disabled: !video.videoWidth };
    const choices = recorder.state === "recording"
      ? [button("Stop and use it", () => recorder.stop(), { class: "primary" })]
      : [button("Take a photo", photograph, ready), button("Record a clip", () => recorder.start(), ready)];
    draw(dialog, [video, h("div.row", {}, choices, button("Cancel", () => dialog.close()))]);
  }

  recorder.onstart = video.onplaying = show;
  recorder.ondataavailable = ({ data }) => finish(data, data.type.includes("mp4") ? "camera.mp4" : "camera.webm");
  dialog.onclose = () => {
    stream.getTracks().forEach((track) => track.stop());
    dialog.remove();
  };
  show();
  dialog.showModal();
}
