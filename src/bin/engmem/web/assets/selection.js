// The ticks, and the bar that acts on them. The bar is in sight whenever one is set.
import { all, itemAround } from "./dom.js";
import { noteChange } from "./news.js";

const boxes = () =>
  all("[data-item]:not(.settled) [data-choices]").filter((box) => box instanceof HTMLInputElement);

/** @returns {Record<string, string>} By the name of each ticked card, the version that was ticked. */
export function ticks() {
  const ticked = boxes().filter((box) => box.checked);
  return Object.fromEntries(ticked.map((box) => [itemAround(box)?.dataset.item, box.value]));
}

/** A tick is for one version, and is lost with it. @param {Record<string, string>} wanted */
export function setTicks(wanted) {
  for (const box of boxes()) {
    const card = itemAround(box);
    const version = wanted[card?.dataset.item ?? ""];
    box.checked = version === box.value;
    if (card && version && !box.checked)
      noteChange(card, "It has changed since you selected it, so it is no longer selected.");
  }
  showSelection();
}

/** @param {string[]} versions */
export function untick(versions) {
  for (const box of boxes()) box.checked &&= !versions.includes(box.value);
}

export function showSelection() {
  const selection = document.getElementById("selection");
  if (!selection) return;
  const ticked = boxes().filter((box) => box.checked);
  selection.hidden = ticked.length === 0;
  for (const label of all("output", selection)) label.textContent = `${ticked.length} selected`;
  for (const box of selection.querySelectorAll("input[data-select-all]")) {
    if (!(box instanceof HTMLInputElement)) continue;
    box.checked = ticked.length === boxes().length;
    box.indeterminate = !box.checked;
  }
  for (const button of selection.querySelectorAll("button")) {
    if (button.name !== "choice") continue;
    const count = ticked.filter((box) =>
      box.dataset.choices?.split(" ").includes(button.value),
    ).length;
    (button.closest("details") ?? button).hidden = count === 0;
    for (const label of all("b", button)) label.textContent = String(count);
  }
}

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.matches("[data-select-all]")) {
    for (const box of boxes()) box.checked = target.checked;
  }
  showSelection();
});
