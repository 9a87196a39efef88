// The ticks, and the bar that acts on them. The bar is in sight whenever one is set.
import { all, itemAround } from "./dom.js";

const boxes = () =>
  all("[data-item]:not(.settled) [data-choices]").filter((box) => box instanceof HTMLInputElement);

/** @returns {Record<string, boolean>} By the name of each card. */
export const ticks = () =>
  Object.fromEntries(boxes().map((box) => [itemAround(box)?.dataset.item, box.checked]));

/** @param {Record<string, boolean>} wanted */
export function setTicks(wanted) {
  for (const box of boxes())
    box.checked = wanted[itemAround(box)?.dataset.item ?? ""] ?? box.checked;
  showSelection();
}

function showSelection() {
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
