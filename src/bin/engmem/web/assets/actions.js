// Sending a form without leaving the page. A decided card stays where it is, so nothing moves under
// the pointer, and the other cards keep their ticks and their text.
import {
  all,
  announce,
  itemAround,
  itemNamed,
  items,
  moveTo,
  NO_SERVER,
  pageOf,
  say,
} from "./dom.js";
import { place, returnTo } from "./place.js";
import { forgetTyped, restoreTyped, unsavedIn } from "./typed.js";

/** Requests go one after another, so that each page that is fetched is newer than the last. */
let latest = Promise.resolve();

/** Resolves once every request so far has been answered. */
export const whenIdle = () => latest;

/** The cards, or else the forms, that have a request under way. @type {Set<HTMLElement>} */
const busy = new Set();

/** @type {(item: HTMLElement) => string[]} */
const idsOf = (item) => item.dataset.ids?.split(" ") ?? [];
/** @type {(item: HTMLElement) => string} */
const stateOf = (item) =>
  String(all("[name=seen]", item).map((seen) => seen.getAttribute("value")));

/** Brings the page up to date, and returns the confirmation that came with it. */
export async function refresh() {
  const address = new URL(location.href);
  const cards = all("#queue [data-item]");
  for (const id of cards.flatMap(idsOf)) address.searchParams.append("shown", id);
  const fresh = await pageOf(await fetch(address));
  const notice = all("#notices > *", fresh)[0];
  const before = place();
  if (cards.length > 0 && fresh.getElementById("queue")) {
    for (const card of cards) update(card, itemNamed(card.dataset.item, fresh), notice);
  } else {
    all("main")[0].replaceChildren(...(all("main", fresh)[0] ?? fresh.body).childNodes);
    restoreTyped(document);
  }
  for (const part of all("[data-fresh]", fresh))
    document.getElementById(part.id)?.replaceChildren(...part.childNodes);
  returnTo(before);
  return notice;
}

/** @param {HTMLElement} card @param {HTMLElement | undefined} fresh @param {HTMLElement | undefined} notice */
function update(card, fresh, notice) {
  const isConcerned = idsOf(card).some((id) => notice?.dataset.about?.includes(id));
  const isSettled = card.matches(".settled");
  if (!fresh) {
    if (!isSettled) settle(card, isConcerned ? notice : undefined);
  } else if (isSettled || isConcerned || stateOf(card) !== stateOf(fresh)) {
    card.replaceWith(fresh);
    restoreTyped(fresh);
  }
}

/** @param {HTMLElement} card @param {HTMLElement | undefined} notice */
function settle(card, notice) {
  const hadFocus = card.contains(document.activeElement);
  const footer = document.createElement("footer");
  const parts = notice ? all(".said, .undo", notice).map((part) => part.cloneNode(true)) : [];
  footer.append(...(parts.length > 0 ? parts : ["This no longer needs you."]));
  for (const old of all("footer", card)) old.remove();
  for (const control of all("input, button", card)) control.toggleAttribute("disabled", true);
  card.append(footer);
  card.classList.add("settled");
  if (hadFocus) card.focus({ preventScroll: true });
}

/**
 * True if it was done.
 * @param {HTMLFormElement} form @param {string} action @param {URLSearchParams} body
 * @param {HTMLElement[]} known The banners that were in sight when the person asked.
 */
async function send(form, action, body, known) {
  const response = await fetch(action, { method: "POST", body, redirect: "manual" });
  if (response.type !== "opaqueredirect") {
    const page = await pageOf(response);
    const alert = all("[role=alert]", page)[0];
    // What was refused as out of date is shown as it is now.
    if (response.status === 409) await refresh();
    if (alert) announce(alert);
    else say(page.body.textContent ?? "", "failed");
    return false;
  }
  // Of the selection's buttons, only one uses its text.
  if (form.id !== "selection" || body.get("choice") === "supersede") forgetTyped(form);
  if (form.id === "selection") {
    if (body.get("choice") === "supersede") form.reset();
    for (const box of document.querySelectorAll("input[data-choices]"))
      if (box instanceof HTMLInputElement) box.checked &&= form.matches("[data-leaves]");
  }
  if (form.matches("[data-leaves]")) location.assign(body.get("back") ?? "/");
  else if (form.matches("[data-reloads]")) location.reload();
  else {
    const unread = all("#notices [role=alert]").filter((alert) => !known.includes(alert));
    announce(await refresh(), unread);
  }
  return true;
}

/** Whether it still waits for a decision. @param {HTMLElement} card */
export const isOpen = (card) => !card.matches(".settled") && !busy.has(card);

/** @param {HTMLElement} card */
function moveOnFrom(card) {
  if (!card.matches("#queue *") || !card.contains(document.activeElement)) return;
  moveTo(items().slice(items().indexOf(card)).find(isOpen) ?? all("a[rel=next]")[0]);
}

/** An editor with unsaved words, on a card that this form would decide by its old ones. @param {HTMLFormElement} form */
function editorInTheWayOf(form) {
  if (form.matches(".editor")) return undefined;
  const fields = [...form.elements].filter((it) =>
    it.matches("[name=seen]:is([type=hidden], :checked)"),
  );
  return fields.flatMap((field) => itemAround(field) ?? []).flatMap(unsavedIn)[0];
}

let isByPointer = false;

// The second click of a double click lands on whatever the first has put there.
document.addEventListener(
  "click",
  (event) => {
    isByPointer = event.detail > 0;
    const control = event.target instanceof Element && event.target.closest("button, #notices a");
    if (control && event.detail > 1) event.preventDefault();
  },
  true,
);

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  const card = itemAround(event.submitter);
  const subject = card ?? form;
  if (busy.has(subject)) return;
  const editor = editorInTheWayOf(form);
  if (editor) {
    editor.closest("details")?.setAttribute("open", "");
    moveTo(all("textarea", editor)[0]);
    return say("Nothing was decided: this edit is not saved. Save or discard it first.", "idle");
  }
  const fields = [...new FormData(form, event.submitter)];
  const body = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  const action = event.submitter?.getAttribute("formaction") ?? form.action;
  const [known, isByKey] = [all("#notices > *"), !isByPointer];
  busy.add(subject);
  subject.classList.add("sending");
  document.body.ariaBusy = "true";
  // The next key may come before the answer, and is meant for the next card.
  if (card && isByKey && !form.matches(".editor")) moveOnFrom(card);
  latest = latest
    .then(() => send(form, action, body, known))
    .then((isDone) => {
      if (isDone && isByKey && card?.matches(".settled")) moveOnFrom(card);
    })
    .catch(() => say(NO_SERVER, "failed"))
    .finally(() => {
      busy.delete(subject);
      subject.classList.remove("sending");
      if (busy.size === 0) document.body.ariaBusy = null;
    });
});
