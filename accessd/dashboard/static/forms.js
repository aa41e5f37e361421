// Forms with `data-api` are sent as JSON. Also the dialog, and the switch for light and dark.

import { $, call, element } from "./api.js";
import { reload } from "./reloading.js";

const SHOWN_ONCE = "Hand it over now. It is not kept, and cannot be shown again.";

// One after another: were an error to take over an open question, its Close would answer yes.
let dialogs = Promise.resolve();
const ask = (question) => (dialogs = dialogs.then(() => show(question)));

function show({ title, because = "", secret = "", yes, danger = false }) {
  const dialog = $("#dialog");
  const [cancel, confirm] = dialog.querySelectorAll("button");
  $("h2", dialog).textContent = title;
  $(".because", dialog).textContent = because;
  Object.assign($(".secret", dialog), { textContent: secret, hidden: !secret });
  Object.assign(confirm, { textContent: yes ?? "Close", className: danger ? "danger" : "primary" });
  cancel.hidden = !yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => {
    dialog.addEventListener("close", () => answer(dialog.returnValue === "yes"), { once: true });
  });
}

// Runs a form's work once at a time, and shows its error.
export async function attempt(form, work) {
  if (form.ariaBusy === "true") return;
  $(".error", form)?.remove();
  form.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (error.status === 401) $("[type=password]", form)?.select();
    // A lone button has no room for it, and may have been redrawn meanwhile.
    if (form.matches(".fields, .inline")) form.append(element("p", { className: "error", role: "alert" }, error.message));
    else await ask({ title: "That did not work", because: error.message });
  } finally {
    form.ariaBusy = "false";
  }
}

// With `changedOnly`, a page that has been open for a while does not undo a colleague's change.
export function values(form, changedOnly = false) {
  const all = {};
  const changed = new Set();
  for (const field of form.elements) {
    if (!field.name) continue;
    if (field.type !== "checkbox") {
      all[field.name] = field.value || null;
      if (field.value !== (field.defaultValue ?? $("[selected]", field)?.value)) changed.add(field.name);
      continue;
    }
    if (!field.hasAttribute("value")) all[field.name] = field.checked;
    else (all[field.name] ??= []).push(...(field.checked ? [field.value] : []));
    if (field.checked !== field.defaultChecked) changed.add(field.name);
  }
  return Object.fromEntries(Object.entries(all).filter(([name]) => !changedOnly || changed.has(name)));
}

async function tell(answer) {
  if (answer.new_pin) {
    await ask({ title: "Their PIN", secret: answer.new_pin, because: `${SHOWN_ONCE} At the door, end it with #.` });
  } else if (answer.token) {
    await ask({ title: "The token", secret: answer.token, because: SHOWN_ONCE });
  } else if (answer.findings) {
    const title = answer.whole ? "The log is whole" : "The log has been tampered with";
    await ask({ title, because: [`${answer.entries.toLocaleString()} entries were checked.`, ...answer.findings].join("\n") });
  } else if (answer.saved === false) {
    await ask({ title: "It is in force, but not saved", because: "A restart would undo it. Check the door's disk." });
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { api, then, confirm, because } = form.dataset;
  if (!api) return;
  event.preventDefault();
  attempt(form, async () => {
    const button = $("button", form);
    const question = { title: confirm, because, yes: button.textContent, danger: button.matches(".danger") };
    if (confirm && !(await ask(question))) return;
    const [method, address] = api.split(" ");
    const answer = await call(method, address, method === "DELETE" ? undefined : values(form, method === "PATCH"));
    await tell(answer);
    if (then === "reload") reload(form);
    else if (then) location.assign(then.replace("{id}", encodeURIComponent(answer.id)));
  });
});

$("#theme")?.addEventListener("click", () => {
  const page = document.documentElement.dataset;
  const isDark = page.theme ? page.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  page.theme = isDark ? "light" : "dark";
  document.cookie = `theme=${page.theme}; path=/; max-age=31536000; samesite=lax`;
});
