// Search as you type. A search that has been overtaken is abandoned, and the server then drops it.
import { all, MINIMAL, NO_SERVER, pageOf } from "./dom.js";

const TYPING_PAUSE_MS = 120;

let pending = new AbortController();

/** @param {boolean} isSearching */
function show(isSearching) {
  for (const results of all("#results")) results.ariaBusy = isSearching ? "true" : null;
  for (const label of all("#searching")) label.textContent = isSearching ? "Searching…" : "";
}

/** @param {string} address @param {AbortSignal} signal */
async function search(address, signal) {
  const answer = await fetch(address, { signal, headers: MINIMAL })
    .then(pageOf)
    .then((page) => [...(all("#results", page)[0] ?? all("main", page)[0] ?? page.body).childNodes])
    .catch(() => [NO_SERVER]);
  if (signal.aborted) return;
  all("#results")[0]?.replaceChildren(...answer);
  show(false);
}

/** The day where the person is, which need not be the server's. */
function today() {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** @param {HTMLFormElement} form @param {number} pause */
function searchAfter(form, pause) {
  const given = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
  const fields = new URLSearchParams(given.filter(([, value]) => value));
  if ([...fields.values()].includes(today())) fields.set("today", today());
  const address = `/search?${fields}`;
  history.replaceState(history.state, "", address);
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  show(true);
  setTimeout(() => signal.aborted || search(address, signal), pause);
}

const live = document.querySelector("form[data-live]");
if (live instanceof HTMLFormElement) {
  live.addEventListener("input", () => searchAfter(live, TYPING_PAUSE_MS));
  live.addEventListener("submit", (event) => {
    event.preventDefault();
    searchAfter(live, 0);
  });
  const [box, query] = [live.querySelector("input"), sessionStorage.getItem("query")];
  if (box && query?.startsWith(box.value)) {
    box.value = query;
    searchAfter(live, 0);
  }
}
sessionStorage.removeItem("query");

// What is typed into another page's box after Enter, while this page loads, goes on here.
for (const form of all(".top [role=search]")) {
  const keep = () => sessionStorage.setItem("query", form.querySelector("input")?.value ?? "");
  form.addEventListener("submit", () => form.addEventListener("input", keep));
}
