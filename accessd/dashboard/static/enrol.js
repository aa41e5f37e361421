// Enrolling from files, the webcam or the door's camera. Each photo is judged as it is added.

import { $, call, element, follow, multipart } from "./api.js";
import { attempt, values } from "./forms.js";
import { reload } from "./reloading.js";
import { snapshot, turnOn } from "./webcam.js";

const [form, video, usable] = [$("#enrol"), $("#enrol video"), new Set()];
let taken = 0;

async function add(photo) {
  const verdict = element("small", {}, "Checking…");
  const row = element("li", {}, element("span", {}, photo.name, verdict));
  $("#shots").append(row);
  const check = await call("POST", "/api/photos/check", multipart([["photo", photo]])).catch((error) => {
    row.remove();
    throw error;
  });
  verdict.textContent = check.message ?? "";
  const badge = { className: `badge ${check.usable ? "granted" : "denied"}` };
  const onclick = () => {
    usable.delete(photo);
    row.remove();
    $("#save").disabled = !usable.size;
  };
  row.append(element("span", badge, check.usable ? "Good" : "Left out"), element("button", { type: "button", onclick }, "Remove"));
  if (!check.usable) return;
  row.prepend(element("img", { src: check.crop, alt: "" }));
  usable.add(photo);
  $("#save").disabled = false;
}

$("#files").addEventListener("change", ({ target }) =>
  attempt(form, async () => {
    const photos = [...target.files];
    target.value = "";
    for (const photo of photos) await add(photo);
  }),
);

$("#webcam").addEventListener("click", () =>
  attempt(form, async () => {
    if (!video.hidden) return add(new File([await snapshot(video)], `Webcam ${++taken}`));
    await turnOn(video);
    $("#webcam span").textContent = "Take a picture";
  }),
);

async function atTheDoor() {
  $("#prompt").textContent = "Ask them to stand at the door.";
  try {
    const job = await call("POST", `${form.dataset.address}/at-door`, values(form));
    await follow(job, ({ messages }) => messages.length && ($("#prompt").textContent = messages.at(-1)));
  } finally {
    $("#prompt").textContent = "";
  }
}

// Enter in a field would press the first button that submits, which is the door's.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.name !== "consent") return;
  event.preventDefault();
  $("#save").click();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, async () => {
    const photos = [...usable].map((photo) => ["photos", photo]);
    if (event.submitter.id === "at-door") await atTheDoor();
    else await call("POST", form.dataset.address, multipart([...Object.entries(values(form)), ...photos]));
    reload(form);
  });
});
