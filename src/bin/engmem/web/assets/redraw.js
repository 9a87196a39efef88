// Bringing the page up to date. A decided card stays where it is, and new ones go to the end, so
// nothing moves under the pointer.
import { all, itemNamed, items, pageOf } from "./dom.js";
import { noteChange, noteMove } from "./news.js";
import { place, returnTo } from "./place.js";
import { followOwn, hasTyped, restoreTyped, showStrays } from "./typed.js";

/** A card that has moved less than this is still under the pointer. */
const SLACK_PX = 8;

/** @type {(card: HTMLElement) => string[]} */
const idsOf = (card) => card.dataset.item?.split(" ") ?? [];
/** @type {(card: HTMLElement, notice?: HTMLElement) => boolean} */
const isConcerned = (card, notice) => idsOf(card).some((id) => notice?.dataset.about?.includes(id));
/** @type {(card: HTMLElement) => number} */
const topOf = (card) => card.getBoundingClientRect().top;

/** Whether it is as the person's own action left it. @param {HTMLElement} card @param {HTMLElement} [notice] */
function isOwnDoing(card, notice) {
  const versions = card.dataset.seen?.split(" ").filter((it) => it.startsWith("mem_")) ?? [];
  return isConcerned(card, notice) && versions.every((it) => notice?.dataset.about?.includes(it));
}

/**
 * Returns the confirmation that came with the page.
 * @param {string[]} sent The versions that the person has just acted on.
 */
export async function refresh(sent = []) {
  const address = new URL(location.href);
  const cards = all("#queue [data-item]");
  for (const card of cards) address.searchParams.append("shown", card.dataset.item ?? "");
  const fresh = await pageOf(await fetch(address));
  const notice = all("#notices > *", fresh)[0];
  followOwn(sent, notice?.dataset.about?.split(" ") ?? []);
  const before = place();
  const known = new Map(items().map((it) => [it.dataset.item, { ...it.dataset, top: topOf(it) }]));
  const queue = fresh.getElementById("queue");
  if (cards.length > 0 && queue) {
    for (const card of cards) update(card, fresh, notice);
    const others = all("[data-item]", queue).filter((card) => !itemNamed(card.dataset.item));
    document.getElementById("queue")?.append(...others);
    others.forEach(restoreTyped);
  } else {
    all("main")[0].replaceChildren(...(all("main", fresh)[0] ?? fresh.body).childNodes);
    restoreTyped(document);
  }
  for (const part of all("[data-fresh]", fresh)) {
    const old = document.getElementById(part.id);
    // To replace a link between the press and the release of a button would lose the click.
    if (!old?.isEqualNode(part)) old?.replaceChildren(...part.childNodes);
  }
  const offered = all("#recent .undo:not([hidden])").map((undo) => undo.getAttribute("value"));
  for (const undo of all(":is(.settled, #notices) .undo"))
    undo.hidden = !offered.includes(undo.getAttribute("value"));

  const changed = items().filter((card) => {
    const old = /** @type {DOMStringMap | undefined} */ (known.get(card.dataset.item));
    return old && old.seen !== card.dataset.seen && !isOwnDoing(card, notice);
  });
  for (const card of changed.filter((card) => !card.matches(".settled, :has(.news)")))
    noteChange(card, "It has been changed elsewhere.");
  showStrays();
  returnTo(before);
  if (!notice || changed.length > 0) {
    const shiftOf = (/** @type {HTMLElement} */ card) =>
      Math.abs(topOf(card) - (known.get(card.dataset.item)?.top ?? topOf(card)));
    items()
      .filter((card) => shiftOf(card) > SLACK_PX)
      .forEach(noteMove);
  }
  return notice;
}

/** @param {HTMLElement} card @param {Document} fresh @param {HTMLElement} [notice] */
function update(card, fresh, notice) {
  const [isOwn, isSettled] = [isConcerned(card, notice), card.matches(".settled")];
  const [waiting, settled] = ["#queue", "#settled"].map((list) =>
    all(`${list} > [data-item]`, fresh),
  );
  const isIt = (/** @type {HTMLElement} */ other) => other.dataset.item === card.dataset.item;
  const [same, now] = [waiting.find(isIt), settled.find(isIt)];
  const heir = waiting.find((other) => !itemNamed(other.dataset.item) && follows(other, card));
  if (same) {
    if (isSettled || isOwn || same.dataset.seen !== card.dataset.seen) become(card, same);
  } else if (now && hasTyped(card) && !card.matches(".conflict")) {
    if (isOwn || card.dataset.seen !== now.dataset.seen) become(card, now);
  } else if (heir && !isOwn && !isSettled) {
    become(card, heir);
    noteChange(card, "It has been changed elsewhere.");
  } else if (!isSettled || (now && now.dataset.seen !== card.dataset.seen)) {
    settle(card, now, notice);
  }
}

/**
 * A memory can become a side of a conflict, or stop being one, and a document's line can be reworded.
 * @param {HTMLElement} card @param {HTMLElement} old
 */
function follows(card, old) {
  if (old.matches(".claim")) return card.getAttribute("aria-label") === old.ariaLabel;
  return idsOf(card).some((id) => idsOf(old).includes(id));
}

/** The element stays, since requests under way and the focus know it. @param {HTMLElement} card @param {HTMLElement} fresh */
function become(card, fresh) {
  const isSending = card.matches(".sending");
  for (const { name, value } of fresh.attributes) card.setAttribute(name, value);
  card.classList.toggle("sending", isSending);
  card.style.minHeight = "";
  card.replaceChildren(...fresh.childNodes);
  restoreTyped(card);
}

/** @param {HTMLElement} card @param {HTMLElement | undefined} now @param {HTMLElement} [notice] */
function settle(card, now, notice) {
  const hadFocus = card.contains(document.activeElement);
  const height = card.matches(":has(details[open])") ? "" : `${card.offsetHeight}px`;
  const footer = document.createElement("footer");
  if (!notice) footer.append("This has been changed or decided elsewhere.");
  else if (!isConcerned(card, notice)) footer.append("This no longer needs you.");
  else footer.append(...all(".said, .undo", notice).map((part) => part.cloneNode(true)));
  if (now) become(card, now);
  const words =
    notice && all("[data-words-of]", notice).find((it) => it.dataset.wordsOf === card.dataset.item);
  if (words) for (const old of all(".words", card)) old.textContent = words.textContent;
  for (const old of all(`footer, .news${words ? ", .doubt, .correction" : ""}`, card)) old.remove();
  for (const control of all("input, form button", card)) control.toggleAttribute("disabled", true);
  card.append(footer);
  card.classList.add("settled");
  card.style.minHeight = height;
  if (hadFocus) card.focus({ preventScroll: true });
}
