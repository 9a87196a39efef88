// Every page works without these scripts.
import { refresh } from "./actions.js";
import { all, announce } from "./dom.js";
import "./keys.js";
import { resume } from "./place.js";
import "./search.js";
import { restoreTyped } from "./typed.js";

// The cookie has the token now. It should not stay in the history, or be copied with a link.
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(history.state, "", address);

restoreTyped(document);
announce(all("#notices > *")[0]);
resume();
if (document.activeElement === document.body)
  all("[data-start]")[0]?.focus({ preventScroll: true });

// A page that the browser has kept may show what has been decided since.
addEventListener("pageshow", ({ persisted }) => persisted && refresh().then(announce));
