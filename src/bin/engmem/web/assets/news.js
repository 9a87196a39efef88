// A card that has changed or moved behind the person's back. It says so, and for a moment it takes
// no decision, since one that comes so soon was meant for what stood there before.
import { all } from "./dom.js";

const READING_MS = 1000;

/** @type {WeakMap<HTMLElement, number>} */
const changedAt = new WeakMap();
/** @type {WeakMap<HTMLElement, number>} */
const movedAt = new WeakMap();

/** @type {(card: HTMLElement) => void} */
export const holdBack = (card) => void changedAt.set(card, performance.now());

/** @param {HTMLElement} card @param {string} text */
export function noteChange(card, text) {
  for (const old of all(".news", card)) old.remove();
  const properties = { className: "news doubt", textContent: text };
  card.prepend(Object.assign(document.createElement("p"), properties));
  holdBack(card);
}

/** @type {(card: HTMLElement) => void} */
export const noteMove = (card) => void movedAt.set(card, performance.now());

/** A key goes to the card with the focus, wherever that is. @param {HTMLElement} card @param {boolean} isByPointer */
export function isTooNew(card, isByPointer) {
  const times = [changedAt.get(card), isByPointer ? movedAt.get(card) : undefined];
  return times.some((at) => at !== undefined && performance.now() - at < READING_MS);
}

export const TOO_NEW = "That card has only just changed or moved, so nothing was done.";
