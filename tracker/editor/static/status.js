// The words on the page: what is saved, what is being tracked, what is wrong, and what to do next.

import { selectedHasEnded } from "./commands.js";
import { byId, find, setText } from "./dom.js";
import { sentence } from "./notices.js";
import { clip, onUpdate, store } from "./store.js";
import { doubtAt, nameOf, selectedTarget } from "./tracks.js";
import { scale } from "./viewport.js";

const SLOW_START_MS = 2500;
let waitingSince = 0;

function problem() {
  const { saveError, trackingError } = store.project;
  if (!store.connected) {
    const kept = saveError ? "Your last edits were not saved." : "Your edits so far are saved.";
    return `The editor's server is not answering. ${kept} If it has stopped, run the command again and open its new address.`;
  }
  if (saveError) return `Your edits are not being saved. ${sentence(saveError)}`;
  return trackingError ? `Tracking has stopped. ${sentence(trackingError)}` : "";
}

function saving() {
  if (!store.connected) return "Disconnected";
  if (store.project.saveError) return "Not saved";
  if (store.unanswered) return "Saving…";
  return store.project.revision || store.project.targets.length ? "Saved" : "";
}

function tracking() {
  const { solved, progress, trackingError } = store.project;
  const idle = solved || trackingError || !store.connected;
  if (idle || progress !== null) waitingSince = performance.now();
  if (idle) return "";
  if (progress !== null) return `Tracking ${Math.floor(100 * progress)}%`;
  const slow = performance.now() - waitingSince > SLOW_START_MS;
  return slow ? "Preparing the tracker, which takes about a minute the first time" : "Tracking";
}

function hint() {
  const target = selectedTarget();
  const { targets, solved } = store.project;
  if (store.draft || store.draftRuler) return "";
  if (store.tool === "ruler") return "Drag along something whose length you know.";
  if (store.tool === "origin") return "Click where x and y should be 0.";
  if (store.tool === "new") return "Drag a box round the new target.";
  if (store.tool === "redraw" && target) return `Drag a box round ${nameOf(target)} on this frame.`;
  if (!targets.length) return "Drag a box round something to track it, on any frame.";
  const doubt = store.direction ? undefined : doubtAt(store.frame);
  if (doubt) return `In doubt: ${doubt[4]}. Accept the box, redraw it or end the track.`;
  const first = targets.length === 1 && targets[0].marks.length === 1 && solved && !store.plotsOpen;
  return first && !store.direction
    ? "Play or scrub to check the track. Where the box is off, drag it into place."
    : "";
}

/**
 * @param {string} id
 * @param {string} text
 */
function showIfAny(id, text) {
  setText(byId(id), text);
  byId(id).hidden = !text;
}

document.title = `${clip.name} – Tracker`;
setText(byId("name"), clip.name);
byId("saving").title = clip.file;
setText(byId("last-frame"), `/ ${clip.last}`);

onUpdate(() => {
  const doubts = store.project.doubts.length;
  setText(byId("problem-text"), problem());
  byId("problem").hidden = !problem();
  find("[data-command=retry]", HTMLElement).hidden = !store.connected;
  byId("rescue").hidden = !store.connected || !store.project.saveError;
  showIfAny("saving", saving());
  byId("saving").classList.toggle("bad", !store.connected || Boolean(store.project.saveError));
  showIfAny("tracking", tracking());
  showIfAny("hint", hint());
  showIfAny("doubt-count", doubts ? String(doubts) : "");
  setText(byId("zoom"), `${Math.round(100 * scale())}%`);
  setText(byId("end-or-resume"), selectedHasEnded() ? "Resume here" : "End here");
  byId("play").classList.toggle("playing", store.direction !== 0);
});
