// Talking to the server, and building elements. Users' text only ever becomes a text node.

const csrf = document.querySelector("meta[name=csrf-token]").content;

export const $ = (selector, within = document) => within.querySelector(selector);
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function call(method, address, body, signal) {
  const headers = { "X-CSRF-Token": csrf };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(address, { method, headers, body, signal }).catch(() => {
    throw new Error("The dashboard did not answer. Check the network, and whether that was done.");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const cause = response.status === 413 ? "That is too large. Send fewer or smaller files." : answer.detail;
  throw Object.assign(new Error(cause ?? `The dashboard failed (${response.status}).`), { status: response.status });
}

export function multipart(entries) {
  const body = new FormData();
  for (const entry of entries) body.append(...entry);
  return body;
}

// Follows a job to its end, and gives it with all of its outcomes.
export async function follow(job, onNews) {
  const outcomes = [];
  do {
    await pause(250);
    job = await call("GET", `/api/jobs/${job.id}?skip=${outcomes.length}`);
    outcomes.push(...job.outcomes);
    onNews({ ...job, outcomes });
  } while (!job.finished);
  if (job.error) throw new Error(job.error);
  return { ...job, outcomes };
}
