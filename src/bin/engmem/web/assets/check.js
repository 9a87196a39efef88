// The inbox's counts may rest on earlier checks. Everything is then checked while the person reads.
import { inTurn } from "./actions.js";
import { all, announceRefusal, MINIMAL, NO_SERVER, pageOf, say } from "./dom.js";
import { refresh } from "./redraw.js";

async function check() {
  if (document.body.hasAttribute("data-is-checking")) return;
  document.body.toggleAttribute("data-is-checking");
  try {
    const request = { method: "POST", body: new URLSearchParams(), headers: MINIMAL };
    const response = await fetch("/check", request);
    if (response.ok) await inTurn(() => refresh());
    else announceRefusal(await pageOf(response));
  } catch {
    say(NO_SERVER, "failed");
  }
  document.body.removeAttribute("data-is-checking");
}

export function checkIfDue() {
  if (all("[data-is-due]").length > 0) check();
}

document.addEventListener(
  "submit",
  (event) => {
    if (!(event.target instanceof Element && event.target.matches("[action='/check']"))) return;
    event.preventDefault();
    check();
  },
  true,
);
