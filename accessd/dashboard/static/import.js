import { $, call, element, follow, multipart } from "./api.js";
import { attempt, values } from "./forms.js";

const MAX_ROWS = 500;
const PHOTO = /\.(jpe?g|jfif|png|hei[cf]|webp|bmp|tiff?|gif|p[gp]m)$/i;
// Those that need attention come first.
const RESULTS = {
  refused: ["Refused", "denied"],
  needs_photo: ["Needs a new photo", "warn"],
  withdrawn: ["Consent withdrawn, face erased", "warn"],
  no_consent: ["No consent, so no face", "plain"],
  enrolled: ["Enrolled", "granted"],
  added: ["Added", "granted"],
  updated: ["Updated", "granted"],
  unchanged: ["Unchanged", "plain"],
  skipped: ["Skipped", "plain"],
};
const [form, results] = [$("#import"), $("#results")];
let sent; // the import's address, while the server has these files

function progress(words, done, total) {
  results.hidden = false;
  $("h2", results).textContent = words;
  Object.assign($("progress", results), { hidden: total == null, max: total || 1, value: done ?? 0 });
}

async function send() {
  const { id } = await call("POST", "/api/imports", multipart([["sheet", $("#sheet").files[0]]]));
  const photos = [...$("#folder").files].filter((file) => PHOTO.test(file.name));
  for (const [done, photo] of photos.entries()) {
    progress("Sending the photos", done, photos.length);
    const withinFolder = photo.webkitRelativePath.replace(/^[^/]*\//, "") || photo.name;
    await call("POST", `/api/imports/${id}/photos`, multipart([["photos", photo, withinFolder]]));
  }
  return `/api/imports/${id}`;
}

function badge(result, count) {
  const [words, tone] = RESULTS[result];
  return element("span", { className: `badge ${tone}` }, count ? `${words}: ${count}` : words);
}

function row(outcome) {
  const details = [...outcome.refusals.map((each) => `${each.file}: ${each.message}`), outcome.message];
  const who = element("bdi", {}, [outcome.name, outcome.id].filter(Boolean).join(", "));
  const said = element("small", {}, [`Row ${outcome.row}.`, ...details].filter(Boolean).join(" "));
  const pin = outcome.new_pin ? [element("strong", {}, `PIN ${outcome.new_pin}`)] : [];
  return element("li", {}, element("span", {}, who, said), ...pin, badge(outcome.result));
}

function report({ outcomes, messages, finished, error }, isPreview) {
  const groups = Object.keys(RESULTS).map((result) => outcomes.filter((each) => each.result === result));
  const counts = groups.filter((group) => group.length).map((group) => badge(group[0].result, group.length));
  const imported = finished && !error ? "Imported" : "Only these rows are known to be imported";
  progress(isPreview ? "Preview: this is what would happen. Nothing is saved yet." : imported);
  $("#counts").replaceChildren(...counts);
  const shown = groups.flat().filter((each, place) => place < MAX_ROWS || each.new_pin);
  const hasPins = outcomes.some((each) => each.new_pin);
  const more = shown.length < outcomes.length && `The first ${MAX_ROWS} rows are shown.`;
  const once = hasPins && "Print or copy the PINs now: they cannot be shown again.";
  $(".hint", results).textContent = [once, ...messages, more].filter(Boolean).join(" ");
  $("#print").hidden = !hasPins;
  $("ol", results).replaceChildren(...shown.map(row));
}

function allowImport(isAllowed) {
  $("#run").disabled = !isAllowed;
  $("#run").classList.toggle("primary", isAllowed);
  $("#preview").classList.toggle("primary", !isAllowed);
}

form.addEventListener("change", ({ target }) => {
  if (target.type === "file") sent = undefined;
  allowImport(false);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const isPreview = event.submitter.id !== "run";
  attempt(form, async () => {
    allowImport(false);
    $("#print").hidden = true;
    for (const part of results.querySelectorAll("#counts, .hint, ol")) part.replaceChildren();
    let latest;
    try {
      sent ??= await send();
      const job = await call("POST", `${sent}/run`, { ...values(form), dry_run: isPreview });
      await follow(job, (news) => {
        latest = news;
        progress(isPreview ? "Checking" : "Importing", news.outcomes.length, news.total ?? 1);
      });
      allowImport(isPreview);
      if (!isPreview) sent = undefined;
    } catch (error) {
      if (error.status === 404) sent = undefined;
      throw error;
    } finally {
      // Also after an error: the rows before it are saved, and so are their PINs.
      if (latest?.outcomes.length) report(latest, isPreview);
      else results.hidden = true;
    }
  });
});

$("#print").addEventListener("click", () => print());
