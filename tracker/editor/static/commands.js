// Everything that a button or a key can do, in the groups of the list of keys.

import { find } from "./dom.js";
import { openExport } from "./exporting.js";
import { cancelGesture } from "./gestures.js";
import { clearCalibration } from "./measuring.js";
import { hold, play, seek } from "./player.js";
import { zoomSpan } from "./span.js";
import { clip, store, update } from "./store.js";
import { edit, send } from "./sync.js";
import { startRenaming } from "./timeline.js";
import { doubtAt, hasEnded, markAt, marksAround, selectedTarget } from "./tracks.js";
import { fit, scale, zoom } from "./viewport.js";

/**
 * @typedef {object} Command
 * @property {string} title
 * @property {string[]} keys As `keyOf` writes them. The first is the one that is shown.
 * @property {() => unknown} run
 * @property {() => unknown} [when] Whether it can run now.
 * @property {() => boolean} [on] Whether its button is pressed in.
 * @property {boolean} [repeats] Whether it goes on while its key is held.
 */

/** @type {(title: string, key: string, frames: number) => Command} */
const step = (title, key, frames) => ({
  title,
  keys: [key],
  run: () => seek(store.playhead + frames),
  repeats: true,
});

/** @type {(title: string, key: string, name: typeof store.tool) => Command} */
const tool = (title, key, name) => ({
  title,
  keys: [key],
  run: () => update({ tool: store.tool === name ? "select" : name }),
  on: () => store.tool === name,
});

/** @type {(title: string, key: string, side: "before" | "after") => Command} */
const toMark = (title, key, side) => ({
  title,
  keys: [key],
  run: () => seek(marksAround(store.playhead)[side] ?? store.playhead),
  when: () => marksAround(store.playhead)[side] !== undefined,
});

/** @param {number} offset */
function selectNeighbour(offset) {
  const ids = store.project.targets.map(({ id }) => id);
  update({ selected: ids.at((ids.indexOf(store.selected ?? Number.NaN) + offset) % ids.length) ?? null });
}

/** @param {Doubt | undefined} doubt */
function goTo(doubt) {
  if (!doubt) return;
  const [id, , , frame] = doubt;
  update({ selected: id });
  seek(frame);
}

function goToNextDoubt() {
  const { doubts } = store.project;
  const present = doubtAt(store.playhead);
  goTo(doubts[present?.[3] === store.playhead ? (doubts.indexOf(present) + 1) % doubts.length : 0]);
}

async function acceptAndGoOn() {
  await edit({ do: "accept", doubt: doubtAt(store.frame)?.slice(0, 3) });
  goTo(store.project.doubts[0]);
}

export function selectedHasEnded() {
  const target = selectedTarget();
  return Boolean(target && hasEnded(target, store.frame));
}

function endOrResume() {
  hold();
  if (selectedHasEnded()) update({ tool: "redraw" });
  else edit({ do: "mark", id: store.selected, frame: store.frame, box: null });
}

/** @type {Record<string, Record<string, Command>>} */
export const GROUPS = {
  Playing: {
    play: { title: "Play or pause", keys: ["Space", "K"], run: () => (store.direction ? hold() : play(1)) },
    reverse: { title: "Play backwards", keys: ["J"], run: () => play(-1) },
    forward: { title: "Play forwards", keys: ["L"], run: () => play(1) },
    back: step("Back one frame", "←", -1),
    next: step("On one frame", "→", 1),
    backTen: step("Back ten frames", "Shift+←", -10),
    nextTen: step("On ten frames", "Shift+→", 10),
    start: { title: "First frame", keys: ["Home"], run: () => seek(clip.first) },
    end: { title: "Last frame", keys: ["End"], run: () => seek(clip.last) },
    markBefore: toMark("Previous key frame", "[", "before"),
    markAfter: toMark("Next key frame", "]", "after"),
  },
  Targets: {
    select: {
      title: "Draw and move boxes; cancel",
      keys: ["Esc", "V"],
      run: cancelGesture,
      on: () => store.tool === "select",
    },
    new: tool("New target, also inside a box", "N", "new"),
    redraw: { ...tool("Redraw the selected box", "B", "redraw"), when: selectedTarget },
    above: { title: "Select the target above", keys: ["↑"], run: () => selectNeighbour(-1) },
    below: { title: "Select the target below", keys: ["↓"], run: () => selectNeighbour(1) },
    rename: { title: "Name the target", keys: ["Enter", "F2"], run: startRenaming, when: selectedTarget },
    endOrResume: {
      title: "End the target here, or resume it",
      keys: ["E"],
      run: endOrResume,
      when: selectedTarget,
    },
    startHere: {
      title: "Start the target here",
      keys: ["S"],
      run: () => edit({ do: "mark", id: store.selected, frame: store.frame - 1, box: null }),
      when: () =>
        store.frame > 0 && selectedTarget()?.marks.some(({ frame, box }) => box && frame >= store.frame),
    },
    deleteMark: {
      title: "Delete this key frame",
      keys: ["Delete", "Backspace"],
      run: () => edit({ do: "remove", id: store.selected, frame: store.frame }),
      when: () => markAt(selectedTarget(), store.frame),
    },
    deleteTarget: {
      title: "Delete the target",
      keys: ["Shift+Delete", "Shift+Backspace"],
      run: () => edit({ do: "remove", id: store.selected }),
      when: selectedTarget,
    },
    nextDoubt: {
      title: "Go to the next doubt",
      keys: ["D"],
      run: goToNextDoubt,
      when: () => store.project.doubts.length,
    },
    accept: {
      title: "Accept this doubt",
      keys: ["A"],
      run: acceptAndGoOn,
      when: () => doubtAt(store.frame),
    },
  },
  Looking: {
    zoomIn: { title: "Zoom in", keys: ["+", "="], run: () => zoom(1.5), repeats: true },
    zoomOut: { title: "Zoom out", keys: ["-"], run: () => zoom(1 / 1.5), repeats: true },
    fit: { title: "Fit the picture", keys: ["F", "0"], run: fit },
    actual: { title: "Zoom to 100%", keys: ["1"], run: () => zoom(1 / scale()) },
    pan: tool("Pan", "H", "pan"),
    spanIn: { title: "Zoom the timeline in", keys: ["."], run: () => zoomSpan(2) },
    spanOut: {
      title: "Zoom the timeline out",
      keys: [","],
      run: () => zoomSpan(0.5),
      when: () => store.span.last - store.span.first < clip.last - clip.first,
    },
  },
  Measuring: {
    ruler: tool("Draw the ruler", "R", "ruler"),
    origin: tool("Place the origin", "O", "origin"),
    plots: {
      title: "Show or hide the plots",
      keys: ["P"],
      run: () => update({ plotsOpen: !store.plotsOpen }),
      on: () => store.plotsOpen,
    },
    uncalibrate: {
      title: "Remove the ruler and the origin",
      keys: [],
      run: clearCalibration,
      when: () => Object.keys(store.project.calibration).length,
    },
  },
  Project: {
    undo: {
      title: "Undo",
      keys: ["Ctrl+Z"],
      run: () => send("undo"),
      when: () => store.project.canUndo || store.unanswered,
    },
    redo: {
      title: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      run: () => send("redo"),
      when: () => store.project.canRedo || store.unanswered,
    },
    export: { title: "Export", keys: ["X"], run: openExport, when: () => store.project.targets.length },
    help: {
      title: "List the keys",
      keys: ["?"],
      run: () => find("#keys-dialog", HTMLDialogElement).showModal(),
    },
    retry: { title: "Try again", keys: [], run: () => send("retry") },
  },
};

/** @type {Record<string, Command>} */
export const COMMANDS = Object.assign({}, ...Object.values(GROUPS));
