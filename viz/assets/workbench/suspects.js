// An audit's suspects, and trying its answers without one of them.
import { byId, html, reporting } from "./dom.js";
import { go, here, linkTo, visit } from "./place.js";
import { follow, read, start } from "./server.js";

let shown = { audit: null, suspects: [] };
let wanted = null; // What the reader just asked to see.

/** The ids of the questions that count against the suspect in the address, if there is one. */
export function suspectScope() {
  const suspect = !byId("suspects").hidden && shown.suspects.find(({ source }) => source === here().suspect);
  Object.assign(byId("suspect-scope"), { hidden: !suspect, textContent: `Counting against ${suspect?.source} ×` });
  return suspect && new Set(suspect.questions);
}

export async function showSuspects(audit, signal) {
  const { suspects, markup, findings } = await read(`views/audits/${audit}/suspects`, signal);
  if (signal.aborted) return;
  shown = { audit, suspects };
  byId("advice").hidden = !findings;
  byId("advice").lastElementChild.innerHTML = findings; // Escaped by the template that rendered it.
  byId("suspects").hidden = !suspects.length;
  byId("suspects").lastElementChild.innerHTML = markup; // Escaped by the template that rendered it.
}

export async function openImpact(audit, signal) {
  const [card, source] = [byId("impact"), here().without];
  const query = new URLSearchParams({ source });
  const load = async () => {
    const { job, markup, sources = [] } = source ? await read(`views/audits/${audit}/impact?${query}`, signal) : {};
    if (signal.aborted) return null;
    card.hidden = !source;
    card.querySelector("h2").textContent = `Without ${sources.join(", ")}`;
    Object.assign(card.firstElementChild, { hidden: !markup, href: `views/audits/${audit}/impact/page?${query}` });
    byId("impact-result").innerHTML = markup ?? ""; // Escaped by the template that rendered it.
    const stop = job?.error ?? (job?.state === "cancelled" && "Cancelled. Trying again goes on from here.");
    if (stop) byId("impact-result").append(html("p", { class: "callout" }, stop));
    if (source && !job) {
      const click = reporting(() => start(`views/audits/${audit}/impact`, { source }).then(() => openImpact(audit, signal)));
      const again = html("button", { type: "button", class: "button", click }, "Try it now");
      byId("impact-result").append(html("p", {}, "This has not been tried on the questions that the audit now holds. ", again));
    }
    return job;
  };
  const job = await load();
  if (signal.aborted) return;
  wanted?.scrollIntoView();
  wanted = null;
  await follow(job, byId("impact-job"), { signal, count: ({ done, total }) => total && `${done} of ${total}`, onNews: load });
}

byId("suspects").addEventListener("click", reporting(async ({ target }) => {
  const { suspect, without } = target.dataset;
  const { source } = shown.suspects[suspect ?? without] ?? {};
  if (source === undefined) return;
  if (without) await start(`views/audits/${shown.audit}/impact`, { source });
  wanted = byId(without ? "impact" : "filters");
  visit(linkTo({ audit: shown.audit, [without ? "without" : "suspect"]: source }));
}));
byId("suspect-scope").addEventListener("click", () => go({ suspect: null }));
