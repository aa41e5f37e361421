import { $, call, multipart, pause } from "./api.js";
import { attempt } from "./forms.js";
import { snapshot, turnOn } from "./webcam.js";

const EXPOSURE_MS = 800;
const [form, video] = [$("#face"), $("#face video")];

async function start() {
  await turnOn(video);
  $("#webcam").hidden = true;
  form.pin.focus();
}

$("#webcam").addEventListener("click", () => attempt(form, start));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, async () => {
    if (video.hidden) await start().then(() => pause(EXPOSURE_MS));
    await call("POST", "/api/me/session", multipart([["photo", await snapshot(video)], ["pin", form.pin.value]]));
    location.assign("/me");
  });
});
