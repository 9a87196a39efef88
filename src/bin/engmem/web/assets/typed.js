// What has been typed and not saved. It is kept by memory and editor, for as long as the tab lives.
import { all } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @type {(form: HTMLElement) => Field[]} */
const fieldsOf = (form) =>
  /** @type {Field[]} */ (all(":is(input:not([type=hidden]), textarea, select)[name]", form));
/** @type {(form: HTMLElement) => string} */
const keyOf = (form) => `typed ${form.dataset.keep}`;
/** @type {(form: HTMLElement) => Record<string, string | boolean>} */
const typedIn = (form) => JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "{}");
/** @type {(field: Field) => "checked" | "value"} */
const propertyOf = (field) => (field.type === "checkbox" ? "checked" : "value");

/** The editors of a card that hold words which are not saved. @param {HTMLElement} card */
export const unsavedIn = (card) =>
  all("form.editor[data-keep]", card).filter((form) => sessionStorage.getItem(keyOf(form)));

/** @param {HTMLElement} form */
export function forgetTyped(form) {
  sessionStorage.removeItem(keyOf(form));
}

/** Fills the forms in again, and opens them, so that nothing typed is hidden. @param {ParentNode} within */
export function restoreTyped(within) {
  for (const form of all("form[data-keep]", within)) {
    const typed = typedIn(form);
    for (const field of fieldsOf(form).filter(({ name }) => name in typed)) {
      Reflect.set(field, propertyOf(field), typed[field.name]);
      field.closest("details")?.setAttribute("open", "");
    }
  }
}

document.addEventListener("input", ({ target }) => {
  const form = all("form[data-keep]").find((form) => form.contains(/** @type {Node} */ (target)));
  const field = form && fieldsOf(form).find((field) => field === target);
  if (!form || !field) return;
  const typed = { ...typedIn(form), [field.name]: Reflect.get(field, propertyOf(field)) };
  sessionStorage.setItem(keyOf(form), JSON.stringify(typed));
});

document.addEventListener("reset", ({ target }) => {
  if (!(target instanceof HTMLFormElement)) return;
  forgetTyped(target);
  target.closest("details")?.removeAttribute("open");
  target.closest("article")?.focus({ preventScroll: true });
});
