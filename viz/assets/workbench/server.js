// Talking to the server, and following its jobs.
import { reporting } from "./dom.js";

const POLL_MILLISECONDS = 250;

export async function call(path, body, method = body ? "POST" : "GET") {
  let response;
  try {
    response = await fetch(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  } catch {
    throw new Error("The workbench does not answer. Check that kg-explain serve is still running.");
  }
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.detail ?? "The workbench failed. Its terminal says why.");
  return reply;
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const isLive = (job) => ["waiting", "running"].includes(job?.state);

/** What `api/status` last said. */
export const status = {};
export const refreshStatus = async () => Object.assign(status, await call("api/status"));

/** The command line may set what a request may not, so its own `top_k` is left unsaid. */
export const topK = (wanted) => (wanted === status.settings.top_k ? null : wanted);

/**
 * Show a job's progress in `bar` until it ends or `signal` aborts. `onNews` is awaited whenever
 * there is more to show, and at the end. Resolves to the job's last state.
 */
export async function follow(job, bar, { signal, count, onNews }) {
  const [meter, line, cancel] = bar.children;
  cancel.disabled = false;
  cancel.onclick = reporting(() => {
    cancel.disabled = true;
    return call(`api/jobs/${job.id}`, undefined, "DELETE");
  });
  try {
    while (isLive(job) && !signal.aborted) {
      bar.hidden = false;
      const waiting = isLive(status.loading) ? "Waiting for the models" : "Waiting its turn";
      const stage = cancel.disabled ? "Stopping" : job.state === "waiting" ? waiting : job.stage;
      line.textContent = [stage, count(job)].filter(Boolean).join(" · ");
      if (job.total && job.done) Object.assign(meter, { max: job.total, value: job.done });
      else meter.removeAttribute("value");
      await pause(POLL_MILLISECONDS);
      const { revision } = job;
      job = await call(`api/jobs/${job.id}`);
      if (!signal.aborted && (job.revision !== revision || !isLive(job))) await onNews();
    }
  } finally {
    if (!signal.aborted) bar.hidden = true;
  }
  return job;
}
