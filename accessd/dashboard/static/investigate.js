import { $, call, element } from "./api.js";
import { attempt } from "./forms.js";

const [form, results, explanation] = [$("#search"), $("#leads"), $("#explanation")];

function row(lead, place) {
  const id = encodeURIComponent(lead.id);
  const name = element("a", { href: `/people/${id}` }, `${place + 1}. ${lead.name}`);
  return element(
    "li",
    {},
    element("img", { src: `/api/people/${id}/faces/1`, alt: "Their enrolled face" }),
    element("span", {}, name, element("small", {}, `${lead.id}, ${lead.status}`)),
    element("strong", {}, `score ${lead.score.toFixed(2)}`),
  );
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, async () => {
    results.hidden = explanation.hidden = $("#crop").hidden = true;
    if (event.submitter?.name === "explain") {
      const { html } = await call("POST", "/api/explanations", new FormData(form));
      Object.assign(explanation, { innerHTML: html, hidden: false }); // the server has escaped it
      return;
    }
    const found = await call("POST", "/api/searches", new FormData(form));
    Object.assign($("#crop"), { src: found.crop, hidden: false });
    $("h2", results).textContent = found.leads.length ? "Leads, the closest first" : "No leads";
    const caution = found.leads.length ? found.caution : "Nobody enrolled looks like this. That does not rule anyone out.";
    $(".verdict", results).textContent = [caution, ...found.warnings].join(" ");
    $("ol", results).replaceChildren(...found.leads.map(row));
    $(".hint", results).textContent =
      `A lead scores ${found.threshold.toFixed(2)} or more. The door asks for ${found.door_threshold.toFixed(2)}.`;
    results.hidden = false;
  });
});
