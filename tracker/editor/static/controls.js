// Joining keys, buttons and fields to the commands.

import { COMMANDS, GROUPS } from "./commands.js";
import { byId, find, textElement } from "./dom.js";
import { bindField } from "./fields.js";
import { notify } from "./notices.js";
import { seek } from "./player.js";
import { clip, onUpdate, store } from "./store.js";
import { edit } from "./sync.js";
import { stage } from "./viewport.js";

/** @type {Record<string, string>} */
const KEY_NAMES = {
  " ": "Space",
  Escape: "Esc",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
};
const buttons = [...document.querySelectorAll("button")];
const preset = find("#preset", HTMLSelectElement);
const frame = find("#frame", HTMLInputElement);

/**
 * Such as "Ctrl+Shift+Z". Shift is left out where it only chooses a sign, and so is AltGr.
 * @param {KeyboardEvent} event
 */
function keyOf(event) {
  const isSign = /^[^\p{L} ]$/u.test(event.key);
  const name = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  if (isSign && event.altKey) return name;
  const held = {
    "Ctrl+": event.ctrlKey || event.metaKey,
    "Alt+": event.altKey,
    "Shift+": event.shiftKey && !isSign,
  };
  return (
    Object.entries(held)
      .flatMap(([prefix, down]) => (down ? [prefix] : []))
      .join("") + name
  );
}

/** @param {string} key */
function shownKey(key) {
  return navigator.userAgent.includes("Mac") ? key.replace("Ctrl", "⌘") : key;
}

/** @param {import("./commands.js").Command} command */
function canRun(command) {
  return !command.when || Boolean(command.when());
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = keyOf(event);
  const focused = (/** @type {string} */ selector) => target instanceof Element && target.matches(selector);
  const typing = focused("input:not([type=checkbox]), select");
  const pressing = focused("button, a, [type=checkbox]") && ["Space", "Enter"].includes(key);
  const meant = Object.values(COMMANDS).filter(({ keys }) => keys.includes(key));
  const command = meant.find(canRun) ?? meant[0];
  if (!command || typing || pressing || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (canRun(command) && (command.repeats || !event.repeat)) command.run();
});

for (const button of buttons) {
  const command = COMMANDS[button.dataset.command ?? ""];
  if (button.dataset.closes !== undefined)
    button.addEventListener("click", () => button.closest("dialog")?.close());
  if (!command) continue;
  button.title = command.keys.length ? `${command.title} (${shownKey(command.keys[0])})` : command.title;
  if (!button.textContent?.trim()) button.ariaLabel = command.title;
  // The second click of a double one would land on whatever the first has brought up.
  button.addEventListener(
    "click",
    (event) => (event.detail < 2 || command.repeats) && canRun(command) && command.run(),
  );
  // A click leaves the focus on the picture, so that Space still plays.
  button.addEventListener("mousedown", (event) => {
    event.preventDefault();
    stage.focus();
  });
}

for (const [title, commands] of Object.entries(GROUPS)) {
  const section = document.createElement("section");
  section.append(textElement("h3", title));
  for (const command of Object.values(commands).filter(({ keys }) => keys.length)) {
    section
      .appendChild(textElement("p", command.title))
      .append(textElement("kbd", shownKey(command.keys[0])));
  }
  byId("mouse").before(section);
}

for (const select of document.querySelectorAll("select:not(form *)"))
  select.addEventListener("change", () => stage.focus());
preset.append(...clip.presets.map((name) => new Option(name)));
preset.addEventListener("change", () => edit({ do: "preset", name: preset.value }));

frame.addEventListener("focus", () => frame.select());
bindField(
  frame,
  () => String(store.playhead),
  (text) => (/^\d+$/.test(text) ? seek(Number(text)) : notify("type the number of a frame")),
);

onUpdate(() => {
  for (const button of buttons) {
    const command = COMMANDS[button.dataset.command ?? ""];
    if (command) button.disabled = !canRun(command);
    if (command?.on) button.ariaPressed = String(command.on());
  }
  const spec = store.project.preset;
  // One with options, from the command or from Python, is shown but cannot be chosen again.
  if (![...preset.options].some(({ value }) => value === spec))
    preset.add(Object.assign(new Option(spec), { disabled: true }));
  if (!store.unanswered && preset.value !== spec) preset.value = spec;
});
