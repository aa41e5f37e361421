// Reloading after a change, without losing what was typed in the page's other forms, or the focus.

import { $, element } from "./api.js";

const KEY = "accessd-reload";
const TOAST_MS = 3000;

const formKey = (form) => form.dataset.api ?? form.id;
const fieldKey = (field) => `${formKey(field.form)} ${field.name} ${field.type === "checkbox" ? field.value : ""}`;
const fields = () => [...document.querySelectorAll("form input[name]:not([type=hidden], [type=file], [type=password])")];

export function reload(sent) {
  const isTyped = (field) => (field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);
  const typed = fields().filter((field) => field.form !== sent && isTyped(field));
  const kept = typed.map((field) => [fieldKey(field), field.type === "checkbox" ? field.checked : field.value]);
  sessionStorage.setItem(KEY, JSON.stringify({ kept, sent: formKey(sent) }));
  location.reload();
}

function resume({ kept, sent }) {
  const typed = new Map(kept);
  for (const field of fields().filter((each) => typed.has(fieldKey(each)))) {
    field[field.type === "checkbox" ? "checked" : "value"] = typed.get(fieldKey(field));
    field.closest("details")?.setAttribute("open", "");
  }
  const form = [...document.forms].find((each) => formKey(each) === sent);
  const folded = form?.closest("details:not([open])");
  (folded ? $("summary", folded) : form && $("button", form))?.focus({ preventScroll: true });
  const toast = element("p", { className: "toast", role: "status" });
  document.body.append(toast);
  toast.textContent = "Saved";
  setTimeout(() => toast.remove(), TOAST_MS);
}

const before = sessionStorage.getItem(KEY);
sessionStorage.removeItem(KEY);
if (before) resume(JSON.parse(before));
