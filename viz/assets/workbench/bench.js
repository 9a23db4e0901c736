// The panel beside an explanation: the new answer next to the old, the prompt, and the history.
import { byId, counted, html, onSubmit, redraw, refuse, reporting, shorten } from "./dom.js";
import { showFacts } from "./facts.js";
import { keepDrafts } from "./place.js";
import { call, status } from "./server.js";
import { isPending, progressOf } from "./trials.js";

const promptForm = byId("prompt-form");
let trials = null;
let shownPrompt = null;
const promptName = () => `prompt:${trials.name}:${trials.current.template}`;
const restorePrompt = keepDrafts(promptForm, promptName);

const said = ({ plain }) => plain || "No answer";
const CHANGE_WORDS = { changed: "changed", went: "dropped", came: "added", unclear: "unclear" };
const CHANGE_TONES = { changed: "orange", went: "red", came: "green", unclear: "grey" };

function stateOf(trial) {
  if (trial.from === undefined) return "original";
  if (trial.answer === undefined) return isPending(trial) ? "pending" : "failed";
  return trial.changed || trial.claims?.some(({ kind }) => kind !== "unclear") ? "changed" : "same";
}

/** A short answer, or what became of a long one's claims. */
function summary(trial) {
  if (!trials.view.by_claim || trial.from === undefined) return said(trial);
  if (!trial.claims) return `The main claim ${trial.changed ? "changed" : "stays"}`;
  const counts = Object.keys(CHANGE_TONES).map((kind) => [trial.claims.filter((change) => change.kind === kind).length, kind]);
  const parts = counts.filter(([count]) => count).map(([count, kind], at) => `${at ? count : counted(count, "claim")} ${CHANGE_WORDS[kind]}`);
  return parts.join(", ") || (trial.changed ? "Every claim is still made, but the main claim is another one" : "Every claim is still made");
}

function changeRow({ kind, before, after, facts_edited: edited }) {
  const note = kind === "unclear" ? "The checker could not tell whether this is still made." : before && !edited && "None of its facts was edited.";
  const words = [before && html("del", {}, before), after && html("ins", {}, after), note && html("span", { class: "small" }, note)];
  return html("li", { class: `tone-${CHANGE_TONES[kind]}` }, html("span", { class: "tag toned" }, CHANGE_WORDS[kind]), html("span", { dir: "auto" }, ...words));
}

function showClaimChanges(trial) {
  const panel = byId("claim-changes");
  panel.hidden = !trial.markup || !(trials.view.by_claim || trial.plain.length > 200);
  panel.firstElementChild.replaceChildren(...(trial.claims ?? []).map(changeRow));
  panel.querySelector(".markdown").innerHTML = trial.markup ?? ""; // Escaped by the server.
}

function trialLine(trial, state) {
  const { proof, setup } = trials.view.document;
  const who = setup.generator ? "" : `Trials ask ${status.model}, which may not be the model that wrote this. `;
  if (state === "original") return `${who}Click an edge, node or path, or untick a fact.`;
  if (trial.error) return trial.error;
  if (isPending(trial) && (trial.job?.notice || state !== "pending")) return progressOf(trial);
  const varies = proof.noise?.changed || (trials.view.by_claim && trial.may_vary);
  const doubt = state === "changed" && varies ? "One run: this model can also vary by chance. " : "";
  const took = trial.seconds === undefined ? "" : ` · ${trial.seconds.toFixed(1)} s`;
  return (trial.dated ? "Compared with the earlier answer. " : "") + who + doubt + trial.label + took;
}

function showOutcome(trial) {
  const state = stateOf(trial);
  const { main_claim: original, by_claim: byClaim } = trials.view;
  byId("outcome").dataset.state = state;
  byId("outcome").classList.toggle("by-claim", byClaim);
  byId("outcome").classList.toggle("long", Math.max(original.length, trial.plain?.length ?? 0) > 40);
  byId("old-answer").previousElementSibling.textContent = byClaim ? "The main claim" : "Original";
  byId("old-answer").textContent = said({ plain: original });
  byId("trial-state").textContent = { changed: "Changed", same: "The same", failed: trial.cancelled ? "Cancelled" : "Failed" }[state] ?? "Trial";
  const instead = { original: "Change a fact to see", pending: trial.job?.notice ? "Asking again…" : progressOf(trial), failed: "No answer" };
  byId("new-answer").textContent = instead[state] ?? summary(trial);
  showClaimChanges(trial);
  byId("trial-line").textContent = trialLine(trial, state);
  byId("trial-line").classList.toggle("warning", Boolean(trial.error || (isPending(trial) && trial.job?.notice)));
  byId("undo").disabled = byId("reset").disabled = state === "original";
  byId("cancel-trial").hidden = !trials.all.some(isPending);
  byId("retry-trial").hidden = !trial.error;
}

function historyRow(trial, at) {
  const state = stateOf(trial);
  const outcome = { pending: "…", failed: trial.cancelled ? "cancelled" : "failed" }[state] ?? shorten(summary(trial), 80);
  const after = trial.from !== undefined && trial.from !== at - 1 && (trial.from ? ` (after ${trial.from})` : " (from the original)");
  const attributes = { type: "button", "data-state": state, "data-focus": at, "aria-current": at === trials.at && "true" };
  const parts = [html("span", { class: "muted" }, at || ""), html("span", { dir: "auto" }, trial.label, after), html("b", { dir: "auto" }, outcome)];
  const changes = (trial.claims ?? []).slice(0, 2).map((change) => html("span", { class: "small", dir: "auto" }, `${change.kind}: ${shorten(change.after ?? change.before, 90)}`));
  return html("li", {}, html("button", { ...attributes, click: () => trials.show(at) }, ...parts, ...changes));
}

function showPrompt(trial) {
  const { template } = trials.view.document.setup.generator ?? {};
  if (shownPrompt !== promptName()) restorePrompt({ template: trial.template ?? template ?? status.settings.template });
  shownPrompt = promptName();
  byId("logged-note").hidden = !trials.view.logged_prompt;
  byId("sent").hidden = !trial.prompt;
  byId("sent").lastElementChild.textContent = trial.prompt ?? "";
}

export function showBench(shown) {
  trials = shown;
  showOutcome(trials.current);
  showFacts(trials);
  showPrompt(trials.current);
  const wasRead = !trials.view.document.setup.generator;
  byId("analyses").hidden = byId("repair-form").hidden = wasRead;
  byId("analyses-note").textContent = wasRead
    ? "This answer was only read. For analyses, explain it at depth quick."
    : "These run on the original evidence, and add a card to the explanation.";
  redraw(byId("history"), trials.all.map(historyRow).reverse());
}

export function unfold(open) {
  byId("bench").classList.toggle("unfolded", open);
  byId("unfold").setAttribute("aria-expanded", open);
  byId("unfold").textContent = open ? "Hide" : "Edit";
}

KGExplain.watchTables(byId("bench"));
onSubmit(promptForm, async ({ template }) => {
  const { problem } = await call("views/templates", { template: template.trim() || null });
  if (problem) return refuse(promptForm.template, problem);
  trials.reword(template.replaceAll("\r\n", "\n"));
});
byId("undo").addEventListener("click", () => trials.undo());
byId("cancel-trial").addEventListener("click", reporting(() => trials.cancel()));
byId("retry-trial").addEventListener("click", () => trials.retry());
byId("reset").addEventListener("click", () => trials.show(0));
byId("unfold").addEventListener("click", () => unfold(!byId("bench").classList.contains("unfolded")));
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:not([type=checkbox])");
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || typing || !byId("bench").checkVisibility()) return;
  event.preventDefault();
  trials.undo();
});
