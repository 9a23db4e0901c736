// Shows the view that the address names.
import { byId, reporting, say } from "./dom.js";
import "./jobs.js";
import { openMany } from "./many.js";
import { here, linkTo } from "./place.js";
import { openQuestion } from "./question.js";
import { isLive, pause, refreshStatus, status } from "./server.js";

let leaving = new AbortController();
let shownView = null;

function showStatus() {
  const graph = status.graph?.split(/[\\/]/).filter(Boolean).at(-1);
  const model = isLive(status.loading) ? "loading the models…" : status.loading?.error ? "the models did not load" : status.model;
  byId("status").textContent = [graph, model ?? "no model loaded"].filter(Boolean).join(" · ");
  if (status.loading?.error) say(status.loading.error);
}

async function open() {
  leaving.abort();
  leaving = new AbortController();
  const place = here();
  say(status.loading?.error);
  for (const link of document.querySelectorAll("[data-view]")) {
    link.href = linkTo({ view: link.dataset.view });
    link.setAttribute("aria-current", link.dataset.view === place.view ? "page" : "false");
  }
  byId("many").hidden = place.view !== "many";
  byId("desk").hidden = place.view === "many";
  if (shownView && place.view !== shownView) window.scrollTo({ top: 0 });
  shownView = place.view;
  await (place.view === "many" ? openMany : openQuestion)(place, leaving.signal);
}

async function start() {
  await refreshStatus();
  showStatus();
  window.addEventListener("hashchange", reporting(open));
  reporting(open)();
  while (isLive(status.loading)) {
    await pause(500);
    await refreshStatus();
    showStatus();
  }
}

byId("alert").lastElementChild.addEventListener("click", () => say(null));
reporting(start)();
