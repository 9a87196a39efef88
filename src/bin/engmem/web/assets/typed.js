// What has been typed and not saved. It is kept for as long as the tab lives, together with the
// version that it began from, and it stays in sight even when its form has gone.
import { all, itemAround, itemNamed } from "./dom.js";
import { noteChange } from "./news.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/**
 * `bases` has the hidden fields as they were: `seen`, and `was.NAME` for each field that was changed.
 * @typedef {{ path: string, item?: string, label?: string, values: Record<string, string | boolean>, bases: Record<string, string> }} Typed
 */

const PREFIX = "typed ";

/** @type {(form: HTMLElement) => Field[]} */
const fieldsOf = (form) =>
  /** @type {Field[]} */ (all(":is(input:not([type=hidden]), textarea, select)[name]", form));
/** @type {(form: HTMLElement) => Field[]} */
const basesOf = (form) =>
  /** @type {Field[]} */ (all("[type=hidden]:is([name=seen], [name^='was.'])", form));
/** What the server wrote into a hidden field. @type {(base: Field) => string} */
const drawn = (base) => (base.dataset.drawn ??= base.value);
/** @type {(field: Field) => "checked" | "value"} */
const propertyOf = (field) => (field.type === "checkbox" ? "checked" : "value");

/** @type {(form: HTMLElement) => string} */
const keyOf = (form) => PREFIX + form.dataset.keep;
/** @type {(key: string) => Typed | null} */
const read = (key) => JSON.parse(sessionStorage.getItem(key) ?? "null");
const keys = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));
const liveForms = () => all("form[data-keep]:not(.settled *)");

/** @param {Field} field */
function isAsDrawn(field) {
  if (field instanceof HTMLSelectElement) return field.selectedOptions[0]?.defaultSelected;
  if (field instanceof HTMLInputElement && field.type === "checkbox")
    return field.checked === field.defaultChecked;
  return field.value === field.defaultValue;
}

/** The editors of a card that hold words which are not saved. @param {HTMLElement} card */
export const unsavedIn = (card) =>
  all("form.editor[data-keep]", card).filter((form) => read(keyOf(form)));

/** Whether anything was typed on this card, whether or not it still has the form. @param {HTMLElement} card */
export const hasTyped = (card) => keys().some((key) => read(key)?.item === card.dataset.item);

/** All that is typed in a form, to compare with or to put back. @param {HTMLElement} form */
export const snapshotOf = (form) => ({
  key: keyOf(form),
  kept: sessionStorage.getItem(keyOf(form)),
});

/** It is saved, unless the person has typed on. @param {ReturnType<typeof snapshotOf>} snapshot */
export function forget({ key, kept }) {
  if (sessionStorage.getItem(key) === kept) sessionStorage.removeItem(key);
}

/** @param {ReturnType<typeof snapshotOf>} snapshot */
export function putBack({ key, kept }) {
  if (kept && !read(key)) sessionStorage.setItem(key, kept);
}

/** @param {HTMLElement} form */
function setBases(form) {
  const bases = read(keyOf(form))?.bases;
  for (const base of basesOf(form)) {
    const own = drawn(base);
    base.value = bases?.[base.name] ?? own;
  }
}

/**
 * After a refusal the person has both texts before them, so their edit is now of the version in view.
 * @param {ReturnType<typeof snapshotOf>} snapshot
 */
export function rebase({ key }) {
  const [form, typed] = [liveForms().find((form) => keyOf(form) === key), read(key)];
  const seen = form && basesOf(form).find(({ name }) => name === "seen");
  if (!form || !typed || !seen) return;
  typed.bases.seen = drawn(seen);
  sessionStorage.setItem(key, JSON.stringify(typed));
  setBases(form);
  const card = itemAround(form);
  const text =
    "It has changed since you began, and is shown as it is now. Save again to apply your edit.";
  if (card) noteChange(card, text);
}

/**
 * The person's own action has led from the versions that they `sent` to these, so their other edits follow.
 * @param {string[]} sent @param {string[]} versions
 */
export function followOwn(sent, versions) {
  const next = (/** @type {string} */ old) =>
    (sent.includes(old) && versions.find((it) => it.startsWith(`${old.split(".")[0]}.`))) || old;
  for (const key of keys()) {
    const typed = read(key);
    if (!typed?.bases.seen) continue;
    typed.bases.seen = typed.bases.seen.split(" ").map(next).join(" ");
    sessionStorage.setItem(key, JSON.stringify(typed));
  }
}

/** What is typed hides what another writer has put in the same field. @param {Field} field @param {HTMLElement} form @param {Typed} typed */
function showTheirs(field, form, typed) {
  const base = basesOf(form).find(({ name }) => name === `was.${field.name}`);
  if (!base || typed.bases[base.name] === drawn(base)) return;
  const theirs = field instanceof HTMLTextAreaElement ? field.defaultValue : drawn(base);
  const textContent = theirs ? `Changed elsewhere to: ${theirs}` : "Cleared elsewhere";
  field.after(Object.assign(document.createElement("span"), { className: "theirs", textContent }));
}

/** Fills the forms in again, and opens them, so that nothing typed is hidden. @param {ParentNode} within */
export function restoreTyped(within) {
  for (const form of all("form[data-keep]", within)) {
    const typed = read(keyOf(form));
    if (!typed) continue;
    for (const field of fieldsOf(form).filter(({ name }) => name in typed.values)) {
      Reflect.set(field, propertyOf(field), typed.values[field.name]);
      field.closest("details")?.setAttribute("open", "");
      showTheirs(field, form, typed);
    }
    setBases(form);
    const card = itemAround(form);
    if (card && basesOf(form).some((base) => base.name === "seen" && base.value !== drawn(base)))
      noteChange(card, "It has changed since you began your edit.");
  }
}

/** Shows what was typed in forms that are gone: on its card, or else at the top of its page. */
export function showStrays() {
  const housed = liveForms().map(keyOf);
  const strays = keys().filter((key) => !housed.includes(key));
  for (const box of all(".stray")) if (!strays.includes(box.dataset.key ?? "")) box.remove();
  for (const key of strays) {
    const typed = read(key);
    if (!typed || all(".stray").some((box) => box.dataset.key === key)) continue;
    const card = itemNamed(typed.item);
    const home = card ?? (typed.path === location.pathname ? all("#strays")[0] : undefined);
    home?.append(strayOf(key, typed, !card));
  }
}

/** @param {string} key @param {Typed} typed @param {boolean} isAstray */
function strayOf(key, { item, label, values }, isAstray) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById("stray"));
  const box = all(".stray", document.importNode(template.content, true))[0];
  const fields = Object.entries(values);
  const lines = fields.map(([name, value]) => (fields.length > 1 ? `${name}: ${value}` : value));
  box.dataset.key = key;
  all("span", box)[0].textContent = `What you typed${label ? ` for ${label}` : ""} is not saved:`;
  all("textarea", box)[0].textContent = lines.join("\n");
  if (isAstray && /^mem_\w+$/.test(item ?? ""))
    all("a", box)[0].setAttribute("href", `/memory?id=${item}`);
  else all("a", box)[0].remove();
  all("button", box)[0].onclick = () => {
    sessionStorage.removeItem(key);
    box.remove();
  };
  return box;
}

document.addEventListener("input", ({ target }) => {
  const form = all("form[data-keep]").find((form) => form.contains(/** @type {Node} */ (target)));
  const field = form && fieldsOf(form).find((field) => field === target);
  if (!form || !field) return;
  const card = itemAround(form);
  const where = { path: location.pathname, item: card?.dataset.item, label: card?.ariaLabel };
  const { values = {}, bases = {} } = read(keyOf(form)) ?? {};
  const [name, was] = [field.name, `was.${field.name}`];
  values[name] = Reflect.get(field, propertyOf(field));
  for (const base of basesOf(form).filter(({ name }) => name === "seen" || name === was))
    bases[base.name] = base.value;
  if (isAsDrawn(field)) {
    delete values[name];
    delete bases[was];
  }
  if (Object.keys(values).length === 0) sessionStorage.removeItem(keyOf(form));
  else sessionStorage.setItem(keyOf(form), JSON.stringify({ ...where, values, bases }));
  setBases(form);
});

document.addEventListener("reset", ({ target }) => {
  if (!(target instanceof HTMLFormElement)) return;
  sessionStorage.removeItem(keyOf(target));
  setBases(target);
  target.closest("details")?.removeAttribute("open");
  target.closest("article")?.focus({ preventScroll: true });
});
