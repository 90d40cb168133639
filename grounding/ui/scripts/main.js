// Joins the panels to the server. Gradio supplies `element`, `props`, `watch` and `trigger`.
// Each prop is one part of the page, as workbench.py yields it.

const notice = make("p.notice", { role: "alert" });
const [upper, why] = [make("div"), make("div.why")];
const root = make("div.workbench", {}, notice, upper, why);
element.after(root); // outside the element, which Gradio redraws whenever a prop changes

let [media, stage, answer, panels] = [null, null, null, []];
const lastSent = {};

// The time lets the server tell whether a request that waited was made before Stop.
function request(event, content) {
  trigger(event, structuredClone({ ...content, made_ms: performance.now() }));
}

function showMedia(part) {
  if (part?.id === media?.id) return;
  media = part;
  stage = media && createStage(media, root, () => request("play", { sentence: "" }));
  fill(upper, stage?.node);
  showAnswer(null);
}

function showAnswer(part) {
  answer = part;
  panels = [];
  stage?.showAnswer(answer);
  if (answer?.explanation) {
    const state = { question: { sentence: answer.sentence, explain: {} }, selected: 0, objects: null };
    const send = (event, extra = {}) => {
      fill(notice);
      request(event, { ...state.question, ...extra });
    };
    const explainAgain = (change) => {
      Object.assign(state.question.explain, change);
      send("input");
    };
    const context = { media, answer, stage, state, send, explainAgain, noun: stage.video ? "window" : "box" };
    const builders = [scoresPanel, stage.video && nounsPanel, criticalPanel, counterfactualsPanel, rewordPanel, checkpointsPanel, exportsPanel];
    panels = builders.filter(Boolean).map((build) => build(context));
    tell("explained", answer.explanation);
  }
  fill(why, panels.map((each) => each.node));
}

function tell(name, part) {
  panels.forEach((each) => each[name]?.(part));
}

function interrupt() {
  tell("interrupted");
  stage?.player?.interrupt();
}

function showNotice(part) {
  fill(notice, part?.text);
  if (!part) return;
  interrupt();
  notice.scrollIntoView({ block: "nearest" });
}

function receive(name) {
  const part = props[name] ? JSON.parse(JSON.stringify(props[name])) : null;
  if (part?.sent === lastSent[name]) return;
  lastSent[name] = part?.sent;
  if (name === "media") return showMedia(part);
  if (name === "notice") return showNotice(part);
  if (part && part.upload !== media?.id) return; // it was on its way when the upload changed
  if (name === "player") return part && stage.player.update(part);
  if (name === "answer") return showAnswer(part);
  if (part && part.sentence === answer?.sentence) tell(name, name === "explained" ? part.explanation : part);
}

// The upload was removed. Waiting for the server to say so would leave its results up meanwhile.
root.addEventListener("removed", () => {
  showMedia(null);
  showNotice(null);
  request("stop");
});

root.addEventListener("stopped", () => {
  interrupt();
  request("stop");
});

const PARTS = ["media", "player", "answer", "explained", "objects", "reworded", "rival", "download", "notice"];
watch(PARTS, () => PARTS.forEach(receive));
