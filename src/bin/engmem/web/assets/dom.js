// Finding things on the page.

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
export const all = (selector, within = document) =>
  [...within.querySelectorAll(selector)].filter((each) => each instanceof HTMLElement);

/** The cards. Each has a name of its own, and all that is kept about it goes by that name. */
export const items = () => all("[data-item]");

/** @type {(name: string | undefined, within?: ParentNode) => HTMLElement | undefined} */
export const itemNamed = (name, within = document) =>
  all("[data-item]", within).find((item) => item.dataset.item === name);

/** @type {(node: EventTarget | null) => HTMLElement | undefined} */
export const itemAround = (node) =>
  items().find((item) => node instanceof Node && item.contains(node));

/** @param {HTMLElement | undefined} item */
export function moveTo(item) {
  item?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: "nearest" });
}

/** Whether enough of it is in the window to tell what it says. @param {HTMLElement} item */
export function isInSight(item) {
  const { top, bottom, height } = item.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= 0.6 * Math.min(height, innerHeight);
}

/** @param {Response} response */
export const pageOf = async (response) =>
  new DOMParser().parseFromString(await response.text(), "text/html");

/** For a request whose answer is not to be a whole page with its confirmation, nor a redirection. */
export const MINIMAL = { Prefer: "return=minimal" };

export const NO_SERVER = "The server does not answer. Run `engmem ui` again.";

/**
 * Shows a banner where the person is looking, in place of the last.
 * @param {HTMLElement} [banner] @param {HTMLElement[]} [kept] Those that must still be read.
 */
export function announce(banner, kept = []) {
  const close = Object.assign(document.createElement("button"), {
    className: "quiet",
    textContent: "✕",
    ariaLabel: "Dismiss",
    onclick: () => announce(),
  });
  banner?.insertBefore(close, all("p", banner)[0] ?? null);
  document.getElementById("notices")?.replaceChildren(...kept, ...(banner ? [banner] : []));
}

/** @param {string} text @param {"idle" | "failed"} tone */
export function say(text, tone) {
  const role = tone === "failed" ? "alert" : "note";
  const properties = { className: `banner ${tone}`, textContent: text, role };
  announce(Object.assign(document.createElement("div"), properties));
}

/** Shows why the server did not do it. @param {Document} page */
export function announceRefusal(page) {
  const alert = all("[role=alert]", page)[0];
  if (alert) announce(alert);
  else say(page.body.textContent ?? "", "failed");
}
