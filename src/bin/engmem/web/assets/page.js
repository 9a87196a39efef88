// Keys, selection and search as you type. Every page works without this script.

const TYPING_PAUSE_MS = 120;
const WORD_PAUSE_MS = 800;

let wordEndsAt = 0;

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) =>
  [...within.querySelectorAll(selector)].filter((each) => each instanceof HTMLElement);
const items = () => all("[data-item]");
const boxes = () => all("[data-choices]").filter((box) => box instanceof HTMLInputElement);
const selection = document.getElementById("selection");

// The cookie has the token now. It should not stay in the history, or be copied with a link.
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(null, "", address);

/** @param {HTMLElement | undefined} item */
function moveTo(item) {
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: "nearest" });
}

function showSelection() {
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

/** @param {KeyboardEvent} event @param {Element} field */
function whileTyping(event, field) {
  const editor = field.closest("details");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    all(".primary", field.closest(".editor") ?? field)[0]?.click();
  } else if (event.key === "Escape" && editor) {
    editor.open = false;
    all("summary", editor)[0]?.focus();
  } else if (event.key === "ArrowDown" && field.matches("[type=search]")) {
    event.preventDefault();
    moveTo(items()[0]);
  }
}

document.addEventListener("keydown", (event) => {
  const focused = document.activeElement ?? document.body;
  if (focused.matches("textarea, select, input:not([type=checkbox])"))
    return whileTyping(event, focused);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const position = items().findIndex((item) => item.contains(focused));
  if (event.key === "j" || event.key === "k") {
    return moveTo(items()[Math.max(0, position + (event.key === "j" ? 1 : -1))]);
  }
  if (event.key === "/") {
    event.preventDefault();
    const field = all("[type=search]")[0];
    return field ? field.focus() : location.assign("/search");
  }
  // A key that is held down must not decide one memory after another.
  if (event.repeat) return;
  // Nor may the letters of a word that was meant for an editor.
  if (event.timeStamp < wordEndsAt) {
    wordEndsAt = event.timeStamp + WORD_PAUSE_MS;
    return;
  }
  const item = items()[position] ?? (location.pathname === "/memory" ? items()[0] : undefined);
  const isForSelection = selection && !selection.hidden && !"xoe".includes(event.key);
  const scopes = [isForSelection ? selection : item, all(".top")[0]];
  const control = scopes
    .flatMap((scope) => (scope ? all("[data-key]", scope) : []))
    .find((each) => each.dataset.key === event.key && each.checkVisibility());
  if (control) event.preventDefault();
  else if (/^\p{L}$/u.test(event.key)) wordEndsAt = event.timeStamp + WORD_PAUSE_MS;
  control?.click();
});

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target instanceof HTMLDetailsElement && target.open) all("textarea", target)[0]?.focus();
  },
  true,
);

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.matches("[data-select-all]")) {
    for (const box of boxes()) box.checked = target.checked;
  }
  showSelection();
});

// After a decision, the next item is where the decided one was.
document.addEventListener("submit", ({ target }) => {
  const position = items().findIndex((item) => target instanceof Node && item.contains(target));
  sessionStorage.setItem("position", String(position));
  document.body.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  document.body.ariaBusy = null;
});
const position = Number(sessionStorage.getItem("position") ?? -1);
sessionStorage.removeItem("position");
if (position >= 0 && !document.querySelector("[role=alert]"))
  moveTo(items()[position] ?? items().at(-1));
showSelection();

/** @param {HTMLFormElement} form */
function searchAsYouType(form) {
  let pending = new AbortController();
  /** @param {AbortSignal} signal */
  const search = async (signal) => {
    const results = document.getElementById("results");
    const given = [...new FormData(form)]
      .map(([name, value]) => [name, String(value)])
      .filter(([, value]) => value);
    const address = `/search?${new URLSearchParams(given)}`;
    history.replaceState(null, "", address);
    try {
      const text = await (await fetch(address, { signal })).text();
      const page = new DOMParser().parseFromString(text, "text/html");
      const answer = page.querySelector("#results") ?? page.querySelector("main") ?? page.body;
      results?.replaceChildren(...answer.childNodes);
    } catch {
      if (!signal.aborted)
        results?.replaceChildren("The server does not answer. Run `engmem ui` again.");
    }
  };
  form.addEventListener("input", () => {
    pending.abort();
    pending = new AbortController();
    const { signal } = pending;
    setTimeout(() => signal.aborted || search(signal), TYPING_PAUSE_MS);
  });
}

for (const form of document.forms) if (form.matches("[data-live]")) searchAsYouType(form);
