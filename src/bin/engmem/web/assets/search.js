// Search as you type. A search that has been overtaken is abandoned, and the server then drops it.
import { all, NO_SERVER, pageOf } from "./dom.js";

const TYPING_PAUSE_MS = 120;

let pending = new AbortController();

/** @param {boolean} isSearching */
function show(isSearching) {
  for (const results of all("#results")) results.ariaBusy = isSearching ? "true" : null;
  for (const label of all("#searching")) label.textContent = isSearching ? "Searching…" : "";
}

/** @param {string} address @param {AbortSignal} signal */
async function search(address, signal) {
  const answer = await fetch(address, { signal })
    .then(pageOf)
    .then((page) => [...(all("#results", page)[0] ?? all("main", page)[0] ?? page.body).childNodes])
    .catch(() => [NO_SERVER]);
  if (signal.aborted) return;
  all("#results")[0]?.replaceChildren(...answer);
  show(false);
}

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form") : null;
  if (!form?.matches("[data-live]")) return;
  const given = [...new FormData(form)]
    .map(([name, value]) => [name, String(value)])
    .filter(([, value]) => value);
  const address = `/search?${new URLSearchParams(given)}`;
  history.replaceState(history.state, "", address);
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  show(true);
  setTimeout(() => signal.aborted || search(address, signal), TYPING_PAUSE_MS);
});
