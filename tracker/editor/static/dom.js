// Finding elements, and preparing canvases.

import { update } from "./store.js";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [parent]
 */
export function find(selector, type, parent = document) {
  const element = parent.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page lacks ${selector}`);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return find(`#${id}`, HTMLElement);
}

/**
 * Set text only if it is new, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} tag
 * @param {string} text
 */
export function textElement(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

const style = getComputedStyle(document.documentElement);

/** @param {string} name One of the style sheet's colours. */
export function colour(name) {
  return style.getPropertyValue(`--${name}`);
}

/** The size of text in pixels, which grows with the window. */
export function rem() {
  return Number.parseFloat(style.fontSize);
}

export const resizes = new ResizeObserver(() => update());

/**
 * Clear a canvas, match it to the screen's pixels, and give a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function cleared(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = `${0.8 * rem()}px ${style.fontFamily}`;
  context.textBaseline = "middle";
  return { context, width, height };
}

/** @param {string} id A template's, whose one element is copied. */
export function fromTemplate(id) {
  return find("*", HTMLElement, document.importNode(find(`#${id}`, HTMLTemplateElement).content, true));
}

/**
 * @param {string} id
 * @param {string} text
 */
export function showIfAny(id, text) {
  setText(byId(id), text);
  byId(id).hidden = !text;
}

/**
 * Give a select these options, and leave it alone if it has them, since it may be open.
 * @param {HTMLSelectElement} select
 * @param {string[][]} options The text and the value of each.
 */
export function setOptions(select, options) {
  const listing = JSON.stringify(options);
  if (select.dataset.options === listing) return;
  select.dataset.options = listing;
  select.replaceChildren(...options.map(([text, value]) => new Option(text, value)));
}
