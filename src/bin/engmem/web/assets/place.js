// Where the person is: the cards in the window, the one with the focus, the cursor and the ticks.
import { all, itemAround, itemNamed, items } from "./dom.js";
import { setTicks, showSelection, ticks } from "./selection.js";

/** The card that last had the focus or a click. @type {string | undefined} */
let current;
for (const kind of ["focusin", "click"]) {
  document.addEventListener(kind, ({ target }) => {
    current = itemAround(target)?.dataset.item ?? current;
  });
}

export function place() {
  const tops = items().map((item) => ({ name: item.dataset.item, ...box(item) }));
  // Any of them may be gone by the time that this is used.
  const anchors = tops.filter(({ bottom }) => bottom > 0 && scrollY > 0);
  const open = all("details[id][open]").map(({ id }) => id);
  return { scrollY, anchors, current, open, ticks: ticks(), cursor: cursor() };
}

function cursor() {
  const field = document.activeElement;
  if (!(field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement)) return;
  const { name, selectionStart: start, selectionEnd: end } = field;
  return { form: field.form?.dataset.keep, name, start, end };
}

/** @param {NonNullable<ReturnType<typeof cursor>>} before */
function putCursor({ form: kept, name, start, end }) {
  const form = all("form[data-keep]").find((form) => form.dataset.keep === kept);
  const field = form && all("textarea, input", form).find((it) => it.getAttribute("name") === name);
  if (!(field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement)) return;
  field.focus({ preventScroll: true });
  if (start !== null) field.setSelectionRange(start, end);
}

/** @param {HTMLElement} item */
function box(item) {
  const { top, bottom } = item.getBoundingClientRect();
  return { top, bottom };
}

/** @param {ReturnType<typeof place>} before */
export function returnTo(before) {
  setTicks(before.ticks);
  for (const id of before.open) document.getElementById(id)?.setAttribute("open", "");
  const anchor = before.anchors.find(({ name }) => itemNamed(name));
  const item = anchor && itemNamed(anchor.name);
  if (anchor && item) scrollBy(0, box(item).top - anchor.top);
  else scrollTo(0, before.scrollY);
  if (before.cursor && document.activeElement === document.body) putCursor(before.cursor);
  if (document.activeElement === document.body)
    itemNamed(before.current)?.focus({ preventScroll: true });
}

/** Has Back and Reload return to the place. */
export function resume() {
  const entry = history.state?.entry ?? crypto.randomUUID();
  history.replaceState({ entry }, "");
  history.scrollRestoration = "manual";
  // Where all begin ticked, one that the person has spared stays so, however they come back.
  const spared = all("[data-choices][checked]").length > 0 ? `ticks ${location.search}` : undefined;
  addEventListener("pagehide", () => {
    sessionStorage.setItem(entry, JSON.stringify(place()));
    if (spared) sessionStorage.setItem(spared, JSON.stringify(ticks()));
  });
  const before = sessionStorage.getItem(entry);
  if (before) returnTo(JSON.parse(before));
  const chosen = spared && sessionStorage.getItem(spared);
  if (chosen) setTicks(JSON.parse(chosen));
  else showSelection();
}
