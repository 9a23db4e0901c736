// The panel beside an explanation: the new answer next to the old, the prompt, and the history.
import { byId, html, onSubmit, redraw, shorten } from "./dom.js";
import { showFacts } from "./facts.js";
import { keepDrafts } from "./place.js";
import { status } from "./server.js";
import { isPending } from "./trials.js";

const promptForm = byId("prompt-form");
let trials = null;
let shownPrompt = null;
const promptName = () => `prompt:${trials.name}:${trials.current.template}`;
const restorePrompt = keepDrafts(promptForm, promptName);

const said = (answer) => (answer.trim() ? answer : "No answer");

function stateOf(trial) {
  if (trial.from === undefined) return "original";
  return isPending(trial) ? "pending" : trial.error ? "failed" : trial.changed ? "changed" : "same";
}

function showOutcome(trial) {
  const state = stateOf(trial);
  const { answer, proof } = trials.view.document;
  byId("outcome").dataset.state = state;
  byId("outcome").classList.toggle("long", Math.max(answer.length, trial.answer?.length ?? 0) > 40);
  byId("old-answer").textContent = said(answer);
  byId("trial-state").textContent = { changed: "Changed", same: "The same", failed: "Failed" }[state] ?? "Trial";
  const instead = { original: "Change a fact to see", pending: "Asking…", failed: "No answer" };
  byId("new-answer").textContent = instead[state] ?? said(trial.answer);
  const took = trial.seconds === undefined ? "" : ` · ${trial.seconds.toFixed(1)} s`;
  const doubt = state === "changed" && proof.noise?.changed ? "This model also varies by chance. " : "";
  const line = trial.error ?? doubt + trial.label + took;
  byId("trial-line").textContent = state === "original" ? "Click an edge, node or path, or untick a fact." : line;
  byId("undo").disabled = byId("reset").disabled = state === "original";
}

function historyRow(trial, at) {
  const state = stateOf(trial);
  const outcome = { pending: "…", failed: "failed" }[state] ?? shorten(said(trial.answer), 80);
  const after = trial.from !== undefined && trial.from !== at - 1 && (trial.from ? ` (after ${trial.from})` : " (from the original)");
  const attributes = { type: "button", "data-state": state, "data-focus": at, "aria-current": at === trials.at && "true" };
  const parts = [html("span", { class: "muted" }, at || ""), html("span", { dir: "auto" }, trial.label, after), html("b", { dir: "auto" }, outcome)];
  return html("li", {}, html("button", { ...attributes, click: () => trials.show(at) }, ...parts));
}

function showPrompt(trial) {
  const { template, messages } = trials.view.document.setup.generator ?? {};
  if (shownPrompt !== promptName()) restorePrompt({ template: trial.template ?? template ?? status.settings.template });
  shownPrompt = promptName();
  byId("logged-note").hidden = !messages;
  byId("sent").hidden = !trial.prompt;
  byId("sent").lastElementChild.textContent = trial.prompt ?? "";
}

export function showBench(shown) {
  trials = shown;
  showOutcome(trials.current);
  showFacts(trials);
  showPrompt(trials.current);
  redraw(byId("history"), trials.all.map(historyRow).reverse());
}

export function unfold(open) {
  byId("bench").classList.toggle("unfolded", open);
  byId("unfold").setAttribute("aria-expanded", open);
  byId("unfold").textContent = open ? "Hide" : "Edit";
}

KGExplain.watchTables(byId("bench"));
onSubmit(promptForm, ({ template }) => trials.reword(template.replaceAll("\r\n", "\n")));
byId("undo").addEventListener("click", () => trials.undo());
byId("reset").addEventListener("click", () => trials.show(0));
byId("unfold").addEventListener("click", () => unfold(!byId("bench").classList.contains("unfolded")));
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:not([type=checkbox])");
  if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || typing || !byId("bench").checkVisibility()) return;
  event.preventDefault();
  trials.undo();
});
