// The keys. One that decides must be meant: its card is in sight, and it is not part of a word.
import { isOpen, whenIdle } from "./actions.js";
import { all, isInSight, itemAround, items, moveTo, say } from "./dom.js";
import { TOO_NEW } from "./news.js";

/** A deciding key waits this long for the rest of a word. */
const HESITATION_MS = 350;
const WORD_PAUSE_MS = 800;

let wordEndsAt = 0;

/** The decision that is waiting. @type {{ button: HTMLElement, timer: number } | undefined} */
let armed;

function disarm() {
  clearTimeout(armed?.timer);
  armed?.button.classList.remove("armed");
  armed = undefined;
}

/** @param {HTMLElement} button */
function arm(button) {
  disarm();
  const isUndo = button.matches("#recent *");
  const timer = window.setTimeout(async () => {
    disarm();
    if (!isUndo) return button.isConnected ? button.click() : say(TOO_NEW, "idle");
    // Which decision is the latest is known only once those under way are done.
    await whenIdle();
    const undo = all("#recent .undo")[0];
    if (undo) undo.click();
    else say("There is nothing more to undo.", "idle");
  }, HESITATION_MS);
  button.classList.add("armed");
  armed = { button, timer };
}

/** @param {KeyboardEvent} event @param {Element} field */
function whileTyping(event, field) {
  const editor = field.closest("details");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    all("[data-saves]", field.closest(".editor") ?? field)[0]?.click();
  } else if (event.key === "Escape" && editor) {
    editor.open = false;
    all("summary", editor)[0]?.focus();
  } else if (event.key === "Escape" && field instanceof HTMLElement && field.matches(".top *")) {
    field.blur();
  } else if (event.key === "ArrowDown" && field.matches("[type=search]")) {
    event.preventDefault();
    moveTo(items()[0]);
  }
}

/** From a card that has been scrolled away, the step is to the first one in sight. @param {number} step */
function move(step) {
  const open = items().filter(isOpen);
  const from = itemAround(document.activeElement);
  if (!from || !isInSight(from)) return moveTo(open.find(isInSight) ?? from ?? open[0]);
  const ahead = step > 0 ? items() : items().reverse();
  moveTo(ahead.slice(ahead.indexOf(from) + 1).find((item) => open.includes(item)));
}

/** @param {string} key @param {HTMLElement | undefined} item */
function controlFor(key, item) {
  if (key === "z") return all("#recent h2")[0];
  const selection = all("#selection:not([hidden])")[0];
  const scopes = [selection && !"xoe".includes(key) ? selection : item, all(".top")[0]];
  return scopes
    .flatMap((scope) => (scope ? all("[data-key]:not(:disabled)", scope) : []))
    .find((each) => each.dataset.key === key && each.checkVisibility());
}

/** @param {KeyboardEvent} event */
function press(event) {
  const { key } = event;
  const alone = location.pathname === "/memory" ? items()[0] : undefined;
  const item = itemAround(document.activeElement) ?? alone;
  const control = controlFor(key, item);
  if (!control) {
    if (!/^\p{L}$/u.test(key)) return;
    wordEndsAt = event.timeStamp + WORD_PAUSE_MS;
    return say(`The key ${key} does nothing here. ? lists the keys.`, "idle");
  }
  event.preventDefault();
  const ticked = all("[data-choices]:checked").flatMap((box) => itemAround(box) ?? []);
  const cards = control.closest("#selection") ? ticked : item?.contains(control) ? [item] : [];
  if (cards.length > 0 && !cards.some(isInSight)) {
    moveTo(cards[0]);
    const what = cards === ticked ? "The selection" : "That card";
    say(`${what} was out of sight, so nothing was done. Here it is.`, "idle");
    wordEndsAt = event.timeStamp + HESITATION_MS;
  } else if (key === "z" || (control instanceof HTMLButtonElement && control.form)) arm(control);
  else control.click();
}

document.addEventListener("keydown", (event) => {
  const focused = document.activeElement ?? document.body;
  if (focused.matches("textarea, select, input:not([type=checkbox])"))
    return whileTyping(event, focused);
  if (event.key === "Escape") disarm();
  if (event.ctrlKey || event.metaKey || event.altKey || event.key.length > 1) return;
  const isMove = event.key === "j" || event.key === "k";
  // A key that is held down must not decide one memory after another.
  if (event.repeat && !isMove) return;
  // A decision moves on by itself, so a j right after it is only habit.
  if (armed && event.key === "j") return arm(armed.button);
  if (armed) say("That looked like typing, so nothing was decided.", "idle");
  if (armed || event.timeStamp < wordEndsAt) {
    disarm();
    wordEndsAt = event.timeStamp + WORD_PAUSE_MS;
    // A space would press the button that has the focus.
    return event.preventDefault();
  }
  if (isMove) return move(event.key === "j" ? 1 : -1);
  if (event.key === "/") {
    event.preventDefault();
    return all("[type=search]")[0]?.focus();
  }
  if (all(":popover-open").length === 0 || event.key === "?") press(event);
});

// An editor that the person opens gets the cursor. One that is only put back does not.
document.addEventListener("click", (event) => {
  const { target } = event;
  const editor = target instanceof Element ? target.closest("summary")?.parentElement : undefined;
  if (!(editor instanceof HTMLDetailsElement) || editor.open) return;
  // Opened at once, so that the very next key goes into it.
  event.preventDefault();
  editor.open = true;
  const field = editor.querySelector("textarea");
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
});
