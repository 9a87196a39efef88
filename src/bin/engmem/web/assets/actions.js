// Sending a form without leaving the page.
import {
  all,
  announce,
  announceRefusal,
  itemAround,
  items,
  MINIMAL,
  moveTo,
  NO_SERVER,
  pageOf,
  say,
} from "./dom.js";
import { holdBack, isTooNew, TOO_NEW } from "./news.js";
import { refresh } from "./redraw.js";
import { untick } from "./selection.js";
import { forget, putBack, rebase, snapshotOf, unsavedIn } from "./typed.js";

/** Requests go one after another, so that each page that is fetched is newer than the last. */
let latest = Promise.resolve();

/** Resolves once every request so far has been answered. */
export const whenIdle = () => latest;

/** @param {() => Promise<unknown>} work */
export function inTurn(work) {
  latest = latest.then(work).then(
    () => {},
    () => say(NO_SERVER, "failed"),
  );
  return latest;
}

/** The cards, or else the forms, that have a request under way. @type {Set<HTMLElement>} */
const busy = new Set();

/** @type {(address: URL | Location) => string} */
const pageAt = ({ pathname, search }) => `${pathname} ${new URLSearchParams(search).get("id")}`;

/** To undo the memory that was last added is to have its words back in their form. @param {string} action @param {URLSearchParams} body */
function followLastAdded(action, body) {
  const { decision, typed } = JSON.parse(sessionStorage.getItem("added") ?? "{}");
  if (!decision || decision !== body.get("decision")) return;
  if (action === "/redo") forget(typed);
  else putBack(typed);
}

/**
 * True if it was done.
 * @param {{ form: HTMLFormElement, action: string, body: URLSearchParams, typed: ReturnType<typeof snapshotOf> }} request
 * @param {HTMLElement[]} known The banners that were in sight when the person asked.
 */
async function send({ form, action, body, typed }, known) {
  const response = await fetch(action, { method: "POST", body, headers: MINIMAL });
  if (!response.ok) {
    const page = await pageOf(response);
    // What was refused as out of date, or as gone, is shown as it is now.
    if ([404, 409].includes(response.status)) await refresh();
    if (response.status === 409) rebase(typed);
    announceRefusal(page);
    return false;
  }
  // Of the selection's buttons, only one uses its text.
  if (form.id !== "selection") forget(typed);
  else if (body.get("choice") === "supersede" && snapshotOf(form).kept === typed.kept) form.reset();
  followLastAdded(action, body);
  const next = new URL(response.headers.get("location") ?? "/", location.href);
  if (pageAt(next) !== pageAt(location)) {
    location.assign(next);
    return true;
  }
  if (form.id === "selection") untick(body.getAll("seen"));
  const unread = all("#notices [role=alert]").filter((alert) => !known.includes(alert));
  const notice = await refresh(body.getAll("seen").flatMap((seen) => seen.split(" ")));
  const decision = notice && all(".undo", notice)[0]?.getAttribute("value");
  if (action === "/add") sessionStorage.setItem("added", JSON.stringify({ decision, typed }));
  announce(notice, unread);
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
  if (!(form instanceof HTMLFormElement) || form.method !== "post" || event.defaultPrevented)
    return;
  event.preventDefault();
  if (event.submitter?.matches("[formmethod=dialog]")) return;
  const card = itemAround(event.submitter);
  const subject = card ?? form;
  if (busy.has(subject)) return;
  if (card && isTooNew(card, isByPointer)) return say(TOO_NEW, "idle");
  const editor = editorInTheWayOf(form);
  if (editor) {
    editor.closest("details")?.setAttribute("open", "");
    moveTo(all("textarea", editor)[0]);
    return say("Nothing was decided: this edit is not saved. Save or discard it first.", "idle");
  }
  const fields = [...new FormData(form, event.submitter)];
  const body = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  const action = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
  const request = { form, action, body, typed: snapshotOf(form) };
  const [known, isByKey] = [all("#notices > *"), !isByPointer];
  busy.add(subject);
  subject.classList.add("sending");
  document.body.ariaBusy = "true";
  // The next key may come before the answer, and is meant for the next card.
  const movesOn = card && isByKey && !form.matches(".editor");
  if (movesOn) moveOnFrom(card);
  inTurn(async () => {
    try {
      if (await send(request, known)) {
        if (isByKey && card?.matches(".settled")) moveOnFrom(card);
      } else if (movesOn && !document.activeElement?.matches("textarea")) {
        // The person is told to decide again, which must not be for the next card.
        moveTo(card);
        holdBack(card);
      }
    } finally {
      busy.delete(subject);
      subject.classList.remove("sending");
      if (busy.size === 0) document.body.ariaBusy = null;
    }
  });
});
