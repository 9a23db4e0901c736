// Talking to the server, and following its jobs.
import { reporting, say, shorten } from "./dom.js";

const POLL_MILLISECONDS = 250;
const DOUBLE_CLICK_MILLISECONDS = 500;
const UNREACHABLE = "The workbench does not answer. Check that kg-explain serve is still running.";

/** The ids of the jobs whose progress some part of the page shows. */
export const followed = new Set();
let onJob = () => {};

/** `listener` is called now, and whenever this page starts a job. */
export function watchJobs(listener) {
  (onJob = listener)();
}

export async function call(path, body, method = body ? "POST" : "GET") {
  let response, text;
  try {
    response = await fetch(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Error(UNREACHABLE);
  }
  const reply = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  if (!response.ok) throw new Error(reply.detail ?? "The workbench failed. Its terminal says why.");
  if (response.status === 202) onJob();
  return reply;
}

/** A GET that outlasts a cut in the network, and says so meanwhile. */
export async function read(path, signal) {
  for (let cut = false; ; cut = true) {
    try {
      const reply = await call(path);
      if (cut) say(null);
      return reply;
    } catch (error) {
      if (error.message !== UNREACHABLE || signal?.aborted) throw error;
      say(UNREACHABLE);
      await pause(2 * POLL_MILLISECONDS);
    }
  }
}

const starting = new Map();

/** A POST that starts a job. The second click of a double click gets the first one's. */
export function start(path, body) {
  const request = JSON.stringify([path, body]);
  if (!starting.has(request)) {
    starting.set(request, call(path, body));
    const forget = () => starting.delete(request);
    starting.get(request).then(() => setTimeout(forget, DOUBLE_CLICK_MILLISECONDS), forget);
  }
  return starting.get(request);
}

export const cancel = (job) => call(`api/jobs/${job.id}`, undefined, "DELETE");
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const isLive = (job) => ["waiting", "running"].includes(job?.state);

/** What `api/status` last said. */
export const status = {};
export const refreshStatus = async () => Object.assign(status, await read("api/status"));

/** The command line may set what a request may not, so its own `top_k` is left unsaid. */
export const topK = (wanted) => (wanted === status.settings.top_k ? null : wanted);

export function stageOf(job) {
  if (job.state !== "waiting" || !job.waits_for) return job.stage;
  return `Waiting ${job.seconds} s for ${isLive(status.loading) ? "the models" : shorten(job.waits_for, 80)}`;
}

/**
 * Show a job's progress in `bar` until it ends or `signal` aborts. `onNews` is awaited whenever
 * there is more to show, and at the end. Resolves to the job's last state.
 */
export async function follow(job, bar, { signal, count, onNews }) {
  const [meter, line, stop, notice] = bar.children;
  let stopping = false;
  stop.onclick = reporting(async () => (stopping = Boolean(await cancel(job))));
  try {
    while (isLive(job) && !signal.aborted) {
      followed.add(job.id);
      bar.hidden = false;
      stop.disabled = stopping;
      line.textContent = [stopping ? "Stopping" : stageOf(job), count(job)].filter(Boolean).join(" · ");
      notice.textContent = job.notice ?? "";
      if (job.total && job.done) Object.assign(meter, { max: job.total, value: job.done });
      else meter.removeAttribute("value");
      await pause(POLL_MILLISECONDS);
      const { revision } = job;
      job = await read(`api/jobs/${job.id}`, signal);
      if (!signal.aborted && (job.revision !== revision || !isLive(job))) await onNews();
    }
  } finally {
    followed.delete(job?.id);
    if (!signal.aborted) bar.hidden = true;
  }
  return job;
}
