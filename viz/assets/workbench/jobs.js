// Every job in hand that no progress bar on the page stands for, so that none runs unseen.
import { byId, html, reporting, shorten } from "./dom.js";
import { call, cancel, followed, pause, stageOf, watchJobs } from "./server.js";

const list = byId("other-jobs");
const rows = new Map();
let polling = false;
let wanted = false;

function rowOf(job) {
  const stop = html("button", { type: "button", class: "link", "aria-label": `Stop ${job.title}` }, "Stop");
  stop.onclick = reporting(async () => (stop.disabled = Boolean(await cancel(job))));
  return html("li", {}, html("bdi", {}, shorten(job.title, 120)), html("span", { class: "muted" }), stop);
}

function show(jobs) {
  // Rows stay in place, so that a redraw cannot take a button away from under the pointer.
  for (const [id, row] of rows) if (!jobs.some((job) => job.id === id) && rows.delete(id)) row.remove();
  for (const job of jobs) {
    if (!rows.has(job.id)) rows.set(job.id, list.appendChild(rowOf(job)));
    rows.get(job.id).children[1].textContent = job.notice ?? (job.state === "running" ? `${stageOf(job)} · ${job.seconds} s` : `Waiting ${job.seconds} s`);
  }
  list.hidden = !jobs.length;
}

async function poll() {
  wanted = true;
  if (polling) return;
  for (polling = true; wanted; ) {
    wanted = false;
    await pause(700);
    const jobs = await call("api/jobs").catch(() => []);
    show(jobs.filter((job) => !followed.has(job.id)));
    wanted ||= jobs.length > 0;
  }
  polling = false;
}

watchJobs(poll);
