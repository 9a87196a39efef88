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
import { forgetTyped, restoreTyped } from "./typed.js";

/** Requests go one after another, so that each page that is fetched is newer than the last. */
let latest = Promise.resolve();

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

/** @param {HTMLFormElement} form @param {URLSearchParams} body @param {() => void} onwards */
async function send(form, body, onwards) {
  const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
  if (response.type !== "opaqueredirect") {
    const page = await pageOf(response);
    const alert = all("[role=alert]", page)[0];
    if (!alert) return say(page.body.textContent ?? "", "failed");
    // What was refused as out of date is shown as it is now.
    if (response.status === 409) await refresh();
    return announce(alert);
  }
  // Of the selection's buttons, only one uses its text.
  if (form.id !== "selection" || body.get("choice") === "supersede") forgetTyped(form);
  if (form.matches("[data-leaves]")) return location.assign(body.get("back") ?? "/");
  if (form.matches("[data-reloads]")) return location.reload();
  if (form.id === "selection") {
    if (body.get("choice") === "supersede") form.reset();
    for (const box of document.querySelectorAll("input[data-choices]"))
      if (box instanceof HTMLInputElement) box.checked = false;
  }
  announce(await refresh());
  onwards();
}

/** After a key has settled a card, the next one has the focus. @param {string | undefined} name */
function moveOnFrom(name) {
  const card = itemNamed(name);
  if (!card?.matches(".settled") || !card.contains(document.activeElement)) return;
  const later = items().slice(items().indexOf(card));
  moveTo(later.find((item) => !item.matches(".settled")) ?? all("a[rel=next]")[0]);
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
  const fields = [...new FormData(form, event.submitter)];
  const body = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  const onwards = isByPointer ? () => {} : () => moveOnFrom(card?.dataset.item);
  busy.add(subject);
  document.body.ariaBusy = "true";
  latest = latest
    .then(() => send(form, body, onwards))
    .catch(() => say(NO_SERVER, "failed"))
    .finally(() => {
      busy.delete(subject);
      if (busy.size === 0) document.body.ariaBusy = null;
    });
});
