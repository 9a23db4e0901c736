// One question: asking it, showing its explanation as it grows, and what a click in that does.
import { showBench, unfold } from "./bench.js";
import { byId, counted, html, onSubmit, reporting, say, shorten } from "./dom.js";
import { offerLabels } from "./labels.js";
import { go, here, keepDrafts, linkTo, recall, remember } from "./place.js";
import { showRetrieval } from "./retrieval.js";
import { call, follow, isLive, read, refreshStatus, start, status, topK } from "./server.js";
import { Trials } from "./trials.js";

const root = byId("explanation");
const askForm = byId("ask");
const restoreAsk = keepDrafts(askForm, () => "ask");
const trialsByOrigin = new Map();
let view = null;
let trials = null;
let mounted = null;
let mountedMarkup = null;
let wantedCard = null;

const canTry = () => Boolean(status.model && view?.document);
const removing = () => canTry() && recall("click", "remove") === "remove";

export async function ask(question, options = {}, earlier = null) {
  const { id } = await start(earlier ? `views/explanations/${view.id}/again` : "api/explanations", { question, depth: askForm.depth.value || null, ...options, top_k: topK(options.top_k) });
  earlier?.bequeath(`inherited:${id}`);
  go({ view: "question", e: id });
}

function onSelect(item) {
  if (!item || ["span", "claim"].includes(item.kind) || !removing()) return;
  mounted.select(null);
  const name = item.kind === "edge" ? undefined : item.label ? shorten(item.label, 80) : counted(item.facts.length, "fact");
  trials.toggle(item.facts.map((index) => `e${index}`), name);
}

function showTrial() {
  if (!trials) return;
  showBench(trials);
  if (here().view === "retrieval") return showRetrieval(trials);
  const removed = trials.removed;
  mounted?.graph?.strike(removed);
  for (const element of root.querySelectorAll("[data-facts]")) {
    const facts = element.dataset.facts.split(",").filter(Boolean).map(Number);
    element.classList.toggle("removed", facts.length > 0 && facts.every((fact) => removed.includes(fact)));
  }
  const gone = (trials.current.dated ? [] : (trials.current.claims ?? [])).filter(({ kind }) => kind !== "unclear").map(({ claim }) => `${claim}`);
  for (const words of root.querySelectorAll(".answer .claim")) words.classList.toggle("went", gone.includes(words.dataset.id));
}

function showClickMode() {
  const mode = removing() ? "remove" : "inspect";
  for (const button of byId("click-mode").querySelectorAll("button")) button.setAttribute("aria-pressed", button.dataset.mode === mode);
  for (const hint of root.querySelectorAll("[data-hint]")) {
    hint.dataset.hint ||= hint.textContent;
    hint.textContent = removing() ? "Click an edge, node or path to remove it or put it back." : hint.dataset.hint;
  }
}

function offerClaimTrials() {
  for (const card of root.querySelectorAll("[data-claim-card]")) {
    const facts = root.querySelector(`.claim-list [data-id="${card.dataset.claimCard}"]`)?.dataset.stating;
    if (!facts) continue;
    const name = `the facts of “${shorten(card.querySelector("[data-statement]").textContent, 80)}”`;
    const click = () => {
      mounted.select(null);
      trials.toggle(facts.split(",").map((index) => `e${index}`), name, true);
    };
    card.append(html("button", { type: "button", class: "button", click }, "Try without its facts"));
  }
}

function mount() {
  if (view.markup === mountedMarkup) return;
  // When scores arrive, the reader stays where they were, on the table and colours that they chose.
  const { scrollY } = window;
  const switches = () => [...root.querySelectorAll("[data-tab], [data-modes] button, [data-scopes] button")];
  const chosen = switches().filter((button) => button.ariaPressed === "true").map((button) => button.textContent);
  mounted?.destroy();
  root.innerHTML = mountedMarkup = view.markup; // Escaped by the template that rendered it.
  mounted = KGExplain.mount(root, view.data, { onSelect });
  if (canTry()) offerClaimTrials();
  offerLabels(root, view);
  for (const button of switches()) if (chosen.includes(button.textContent)) button.click();
  window.scrollTo({ top: scrollY });
}

function showUnanswered() {
  mounted?.destroy();
  mounted = mountedMarkup = null;
  const note = isLive(view.job) ? "Thinking…" : (view.job.error ?? "Cancelled before there was an answer.");
  if (!isLive(view.job)) askForm.question.value ||= view.question;
  const parts = [html("p", { class: "eyebrow" }, "Question"), html("h1", { dir: "auto" }, view.question)];
  root.replaceChildren(html("header", { class: "opening" }, ...parts, html("p", { class: view.job.error ? "callout" : "muted" }, note)));
}

function showView() {
  const answered = Boolean(view.document);
  const retrieving = answered && here().view === "retrieval";
  document.title = `${shorten(view.question, 60)} · kg-explain`;
  root.hidden = retrieving;
  byId("retrieval").hidden = !retrieving;
  byId("bench").hidden = !canTry();
  byId("add-scores").hidden = !answered || view.scored || isLive(view.job) || !status.graph || !view.document.setup.top_k;
  byId("judgement").innerHTML = (!retrieving && view.outcome) || ""; // Escaped by its template.
  const [audit, key] = view.origin.split(".");
  Object.assign(byId("to-audit"), { hidden: !key, href: linkTo({ view: "many", audit: here().audit ?? audit }) });
  for (const [id, path] of [["save-page", "/page"], ["save-json", ""]]) {
    Object.assign(byId(id), { hidden: !answered, href: `api/explanations/${view.id}${path}` });
  }
  trials = null;
  if (!answered) return showUnanswered();
  if (!trialsByOrigin.has(view.origin)) trialsByOrigin.set(view.origin, new Trials(view, showTrial));
  trials = Object.assign(trialsByOrigin.get(view.origin), { view });
  trials.inherit(`inherited:${view.origin}`);
  byId("repair-form").target.value ||= view.gold_answers[0] ?? "";
  if (!retrieving) mount();
  showClickMode();
  showTrial();
}

function showWelcome() {
  const choice = (attributes, ...children) => html("li", {}, html(attributes.href ? "a" : "button", attributes, ...children));
  const fill = (id, items) => {
    byId(id).hidden = !items.length;
    byId(id).lastElementChild.replaceChildren(...items);
  };
  fill("audits-at-hand", status.audits.map(({ id, name }) => choice({ href: linkTo({ view: "many", audit: id }) }, html("bdi", {}, name))));
  const examples = status.graph ? status.examples : [];
  fill("examples", examples.map((question) => choice({ type: "button", click: reporting(() => ask(question)) }, html("bdi", {}, question))));
  fill("at-hand", status.explanations.map(({ id, question, main_claim: answer, verdict, job }) =>
    choice({ href: linkTo({ e: id }) }, html("bdi", {}, shorten(question, 160)), html("b", { dir: "auto" }, shorten(answer ?? "", 90)), html("span", { class: "tag" }, verdict ?? job.state)),
  ));
  const lacking = status.model ? "No graph is open, so new questions cannot be asked." : "These are saved results, and no model is loaded.";
  const first = here().view === "retrieval" ? "Ask or open a question first, to compare what is retrieved for it. " : "";
  byId("welcome-note").textContent = first + (status.graph
    ? "The answer comes with the facts that prove it. Take any away, reorder or rewrite them, and the model answers again."
    : `${lacking} Start the workbench with --graph to ask and to try edits.`);
}

export async function openQuestion({ e: id }, signal) {
  if (id !== view?.id) byId("repair-form").reset();
  restoreAsk({ depth: status.settings.depth });
  askForm.hidden = !status.graph;
  byId("job").hidden = true;
  const load = async () => {
    const loaded = await read(`views/explanations/${encodeURIComponent(id)}`, signal);
    if (signal.aborted) return;
    view = loaded;
    byId("welcome").hidden = true;
    byId("toolbar").hidden = false;
    showView();
  };
  const found = id && (await load().then(() => true, (error) => say(error.message)));
  if (signal.aborted) return;
  if (!found) {
    await refreshStatus();
    if (signal.aborted) return;
    view = trials = null;
    byId("judgement").replaceChildren();
    for (const name of ["explanation", "retrieval", "bench", "toolbar"]) byId(name).hidden = true;
    byId("welcome").hidden = false;
    return showWelcome();
  }
  const count = ({ done }) => done && counted(done, "call");
  // The scores and each analysis are jobs of their own, and run one after another.
  do {
    const job = await follow(view.job, byId("job"), { signal, count, onNews: load });
    if (signal.aborted) return;
    if (job?.error && view.document) say(job.error);
    if (wantedCard && wantedCard.id === job?.id && job.state === "done") {
      root.querySelector(`[data-analysis="${wantedCard.kind}"]`)?.scrollIntoView({ block: "center" });
      wantedCard = null;
    }
  } while (isLive(view.job));
}

async function analyse(kind, options = {}) {
  say(null);
  const { id } = await start(`views/explanations/${view.origin}/analyses`, { kind, ...options });
  wantedCard = { id, kind };
  unfold(false);
  go({ view: "question", e: id });
}

async function showSupport(text) {
  const asked = view.id;
  const span = await call(`api/explanations/${asked}/support?${new URLSearchParams({ text })}`);
  if (view?.id !== asked) return;
  const words = `“${shorten(text, 60)}”`;
  if (!span.facts?.length) return say(span.facts ? `No fact was found to support ${words}.` : `Too little was measured to trace ${words}. Ask again, with scores.`);
  say(null);
  unfold(false);
  go({ view: "question" });
  mounted?.select({ kind: "span", id: null, label: `Behind ${words}${span.status === "exact" ? "" : ", estimated"}`, facts: span.facts });
}

onSubmit(askForm, async ({ question }) => {
  await ask(question);
  remember("ask", { question: "", depth: askForm.depth.value });
  askForm.question.value = "";
});
onSubmit(byId("repair-form"), ({ target }) => analyse("repair", { target }));
onSubmit(byId("support-form"), ({ text }) => showSupport(text));
for (const button of byId("analyses").querySelectorAll("button")) {
  button.addEventListener("click", reporting(() => analyse(button.dataset.analysisKind)));
}
for (const button of byId("click-mode").querySelectorAll("button")) {
  button.addEventListener("click", () => {
    remember("click", button.dataset.mode);
    showClickMode();
  });
}
byId("add-scores").addEventListener("click", reporting(() => {
  const { top_k, passages, generator } = view.document.setup;
  return ask(view.question, { depth: "standard", top_k, passages, template: generator?.template }, trials);
}));

const traceSelection = reporting(() => {
  const [selection, answer] = [getSelection(), root.querySelector(".answer")];
  if (!answer || !selection.rangeCount || !answer.contains(selection.anchorNode) || !view.document.answer.trim()) return;
  // A drag or a triple click often runs past the answer's end.
  const range = selection.getRangeAt(0).cloneRange();
  if (!answer.contains(range.startContainer)) range.setStart(answer, 0);
  if (!answer.contains(range.endContainer)) range.setEnd(answer, answer.childNodes.length);
  const words = range.toString().trim();
  if (!words) return;
  // Words that recur would be traced where they first stand, so their claim is asked for instead.
  const claim = [...answer.querySelectorAll(".claim")].find((part) => range.intersectsNode(part));
  if (!claim || answer.textContent.split(words).length < 3) return showSupport(words);
  const parts = answer.querySelectorAll(`.claim[data-id="${claim.dataset.id}"]`);
  range.setStartBefore(parts[0]);
  range.setEndAfter(parts[parts.length - 1]);
  return showSupport(range.toString().trim());
});
// A click inside a selection clears it only after this event.
root.addEventListener("mouseup", (event) => event.target.closest(".opening, .essay") && setTimeout(traceSelection));
document.addEventListener("keyup", (event) => event.key === "Shift" && traceSelection());
