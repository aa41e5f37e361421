// The door's camera, on demand.

import { $ } from "./api.js";

const LOOK_MS = 120_000;
const [button, picture, hint] = [$("#look"), $("#camera"), $("#look-hint")];
const usualHint = hint.textContent;
let timer;

function look(isOn, words = usualHint) {
  clearTimeout(timer);
  if (isOn) picture.src = `${button.dataset.source}?at=${Date.now()}`;
  else picture.removeAttribute("src");
  // Its last picture must not stay, and pass for the present.
  if (isOn) timer = setTimeout(() => look(false), LOOK_MS);
  picture.hidden = !isOn;
  $("span", button).textContent = isOn ? "Hide" : "Show";
  hint.textContent = words;
}

button.addEventListener("click", () => look(picture.hidden, picture.hidden ? "Waiting for a picture…" : usualHint));
picture.addEventListener("load", () => (hint.textContent = usualHint));
picture.addEventListener("error", () => look(false, "The camera gives no pictures just now, or two others are looking."));
