// Playing: a proxy of the video, in pictures of the stage's size that are fetched ahead of a clock.
// Each picture comes under its frame's number, so boxes are on their exact frames for any kind of source.

import { request } from "./api.js";
import { clip, store } from "./store.js";
import { scale } from "./viewport.js";

const BATCH = 4;
const MOST_WAITING = 12;
const MOST_A_SECOND = 40;
const LONGEST_SIDE = 1280;

export class Reel {
  /** @type {{frame: number, picture: ImageBitmap}[]} */
  #waiting = [];
  #fetching = false;
  #closed = false;
  /** Seconds that the last batch took to come. */
  #delay = 0;
  /** @type {number | null} When the clock was last moved on. It starts with the first picture. */
  #then = null;
  #direction;
  #fail;
  #next;
  #clock;

  /**
   * @param {number} first
   * @param {number} direction 1 or -1.
   * @param {(error: unknown) => void} fail
   */
  constructor(first, direction, fail) {
    this.#direction = direction;
    this.#fail = fail;
    this.#next = first;
    this.#clock = this.#timeOf(first);
  }

  /**
   * Move the clock on, and give the picture that is now due, if there is a new one.
   * @param {number} speed
   */
  advance(speed) {
    const now = performance.now() / 1000;
    if (this.#then !== null) this.#clock += speed * (now - this.#then);
    if (this.#then !== null || this.#waiting.length) this.#then = now;
    this.#fetch(speed);
    const isDue = (/** @type {number} */ place, /** @type {number} */ ago) =>
      place < this.#waiting.length && this.#timeOf(this.#waiting[place].frame) <= this.#clock - ago;
    // A picture is dropped only when it is well behind, so that a short stall is made up for.
    while (isDue(1, 0.1 * speed)) this.#waiting.shift()?.picture.close();
    return isDue(0, 0) ? this.#waiting.shift() : undefined;
  }

  close() {
    this.#closed = true;
    for (const { picture } of this.#waiting.splice(0)) picture.close();
  }

  /**
   * A time that rises in the direction of playing.
   * @param {number} frame
   */
  #timeOf(frame) {
    return this.#direction * clip.playing[frame];
  }

  /**
   * The next frames to show. Those that would come too late, or too close together, are left out.
   * @param {number} speed
   */
  #choose(speed) {
    const end = this.#direction > 0 ? clip.last : clip.first;
    const frames = [];
    let earliest = this.#then === null ? this.#clock : this.#clock + speed * (this.#delay - 0.1);
    for (; frames.length < BATCH && this.#next !== end + this.#direction; this.#next += this.#direction) {
      if (this.#timeOf(this.#next) < earliest && this.#next !== end) continue;
      frames.push(this.#next);
      earliest = this.#timeOf(this.#next) + speed / MOST_A_SECOND;
    }
    return frames;
  }

  /** @param {number} speed */
  async #fetch(speed) {
    const frames = this.#fetching || this.#waiting.length >= MOST_WAITING ? [] : this.#choose(speed);
    if (!frames.length) return;
    this.#fetching = true;
    const began = performance.now();
    const share = Math.min(scale() * devicePixelRatio, LONGEST_SIDE / Math.max(clip.width, clip.height), 1);
    try {
      const response = await request(`reel?frames=${frames}&share=${share}&effect=${store.preview}`);
      const ends = (response.headers.get("X-Ends") ?? "").split(",").map(Number);
      const all = await response.blob();
      const parts = ends.map((end, place) => all.slice(ends[place - 1] ?? 0, end));
      const pictures = await Promise.all(parts.map((part) => createImageBitmap(part)));
      this.#waiting.push(...frames.map((frame, place) => ({ frame, picture: pictures[place] })));
      this.#delay = this.#then === null ? 0 : (performance.now() - began) / 1000;
      this.#fetching = false;
    } catch (error) {
      if (!this.#closed) this.#fail(error);
    }
    if (this.#closed) this.close();
    else this.#fetch(speed);
  }
}
