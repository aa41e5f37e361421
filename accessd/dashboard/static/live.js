// Keeps the notices, and on the live page the doors and the feed, up to date.

import { $, call, pause } from "./api.js";

const STALE_MS = 7000; // the server answers every two seconds, and waits two for a silent door
const FEED_ROWS = 100;
const BEEP_MS = 1500;
const CHIME_MS = 30_000;

const [feed, doors, stale, title] = [$("#feed"), $("#doors"), $("#stale"), document.title];
const sound = new AudioContext();
let playedAt = Date.now() - BEEP_MS;

// The HTML is the server's own, in which it has escaped every name.
function redraw(part, html) {
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  if (part.drawn !== html) part.innerHTML = part.drawn = html;
  if (focused) (document.getElementById(focused) ?? $("button", part) ?? $("#main")).focus({ preventScroll: true });
}

function show(news) {
  if (news.notices != null) redraw($("#notices"), news.notices);
  if (news.doors != null) redraw(doors, news.doors);
  if (news.events == null) return;
  if (news.fresh) feed.replaceChildren();
  feed.insertAdjacentHTML("afterbegin", news.events);
  while (feed.children.length > FEED_ROWS) feed.lastElementChild.remove();
  for (const [kind, count] of Object.entries(news.today)) $(`#${kind}`).textContent = count.toLocaleString();
}

function showStale(cause) {
  stale.hidden = !cause;
  document.body.classList.toggle("is-stale", Boolean(cause));
  if (cause && $("span", stale).textContent !== cause) $("span", stale).textContent = cause;
}

function play(frequencies) {
  playedAt = Date.now();
  for (const [n, frequency] of frequencies.entries()) {
    const tone = new OscillatorNode(sound, { frequency, type: "triangle" });
    tone.connect(new GainNode(sound, { gain: 0.4 })).connect(sound.destination);
    tone.start(sound.currentTime + n * 0.22);
    tone.stop(sound.currentTime + n * 0.22 + 0.18);
  }
}

function beep() {
  const [isLoud, isStale] = [$("[data-loud]"), !stale.hidden || $("[data-stale]")];
  document.title = (isLoud ? "ALARM · " : "") + (isStale ? "OUT OF DATE · " : "") + title;
  // A browser allows sound only once the page has been clicked.
  const mayPlay = navigator.userActivation.hasBeenActive;
  if (mayPlay) sound.resume();
  $("#sound").hidden = mayPlay || sound.state === "running";
  if (!isLoud && !isStale) playedAt = Date.now() - BEEP_MS;
  if (sound.state !== "running") return;
  if (isLoud && Date.now() - playedAt >= BEEP_MS) play([880, 660, 880, 660]);
  else if (isStale && Date.now() - playedAt >= CHIME_MS) play([440, 330]);
}

async function keepUp() {
  const query = new URLSearchParams({ feed: Boolean(feed) });
  let heardAt = new Date();
  for (;;) {
    try {
      const news = await call("GET", `/live?${query}`, undefined, AbortSignal.timeout(STALE_MS));
      show(news);
      for (const name of ["seen", "after"]) if (news[name] != null) query.set(name, news[name]);
      heardAt = new Date();
      showStale(null);
      beep(); // here, since a hidden tab's timers are slowed and its requests are not
    } catch (error) {
      const isOut = error.status === 401;
      const since = `Nothing has been heard since ${heardAt.toLocaleTimeString("en-GB")}, so alarms may be missing.`;
      showStale(isOut ? `You have been signed out. ${since}` : `${since} ${error.status === 503 ? error.message : "It keeps trying."}`);
      $("a", stale).hidden = !isOut;
      query.delete("seen");
      beep();
      await pause(1000);
    }
  }
}

document.addEventListener("click", beep);
keepUp();
