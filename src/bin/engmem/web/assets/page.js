// Every page works without these scripts.
import { inTurn } from "./actions.js";
import { checkIfDue } from "./check.js";
import { all, announce } from "./dom.js";
import "./keys.js";
import { resume } from "./place.js";
import { refresh } from "./redraw.js";
import "./search.js";
import { restoreTyped, showStrays } from "./typed.js";

// The cookie has the token now. It should not stay in the history, or be copied with a link.
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(history.state, "", address);

// The selection's bar, and whatever is scrolled into view, keep clear of the banners.
const notices = all("#notices")[0];
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--notices", `${notices.offsetHeight}px`);
}).observe(notices);

restoreTyped(document);
showStrays();
announce(all("#notices > *")[0]);
resume();
const start = document.activeElement === document.body && all("[data-start]")[0];
if (start instanceof HTMLInputElement || start instanceof HTMLTextAreaElement) {
  start.focus({ preventScroll: true });
  start.setSelectionRange(start.value.length, start.value.length);
}
checkIfDue();

function catchUp() {
  inTurn(async () => {
    const notice = await refresh();
    if (notice) announce(notice);
  }).then(checkIfDue);
}

// A page that the browser has kept, or an inbox that the person has been away from, may be out of date.
addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
if (document.getElementById("queue")) addEventListener("focus", catchUp);
