// Three rankings side by side, with lines that join the same fact.
import { byId, factName, html, onSubmit, redraw, reporting, svg, triple } from "./dom.js";
import { recall, remember } from "./place.js";
import { call, status, topK } from "./server.js";

const ROW = 42; // Pixels; the style sheet has the same height.
const frame = byId("rankings");
const forms = [...frame.querySelectorAll("form")];
let trials = null;

const columnName = (of, form) => `ranking:${of.name}:${form.dataset.column}`;

function light(id) {
  for (const element of frame.querySelectorAll("[data-fact]")) element.classList.toggle("lit", element.dataset.fact === id);
}

function row(fact, place, column, known, proof) {
  const { subject, predicate, object, text } = fact;
  const held = trials.holds(fact);
  const pull = () => held || trials.add(subject && fact.kind !== "passage" ? { subject, predicate, object, text } : { text });
  const label = held ? `In the prompt: ${factName(fact)}` : `Put in the prompt: ${factName(fact)}`;
  const score = fact.relevance === null ? "" : `\nRelevance ${fact.relevance.toFixed(2)}`;
  return html(
    "li",
    { "data-fact": fact.id, class: proof.has(fact.id) ? "proved" : !known.has(fact.id) && "new", title: text + score },
    html("span", { class: "place" }, fact.rank ?? place + 1),
    triple(fact),
    status.model && html("button", { type: "button", "data-focus": `${column}-${fact.id}`, "aria-disabled": `${held}`, "aria-label": label, click: pull }, held ? "✓" : "+"),
  );
}

function join(picture, left, right, proof) {
  const height = ROW * Math.max(left.length, right.length, 1);
  picture.setAttribute("viewBox", `0 0 100 ${height}`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.setAttribute("height", height);
  picture.replaceChildren(...left.flatMap((fact, from) => {
    const to = right.findIndex((other) => other.id === fact.id);
    const [y1, y2] = [from, to].map((place) => ROW * (place + 0.5));
    return to < 0 ? [] : [svg("path", { d: `M0 ${y1}C50 ${y1} 50 ${y2} 100 ${y2}`, "data-fact": fact.id, class: proof.has(fact.id) && "proved" })];
  }));
}

function draw() {
  const { evidence, left_out: leftOut, sufficient, linking } = trials.view.document;
  const asAsked = [...evidence, ...leftOut].toSorted((a, b) => a.rank - b.rank);
  const stored = forms.map((form) => recall(columnName(trials, form), {}));
  const columns = [asAsked, ...stored.map(({ facts }) => facts ?? [])];
  const known = new Set(asAsked.map((fact) => fact.id));
  const proof = new Set([...(sufficient ?? []), ...(linking ?? [])].map((index) => evidence[index].id));
  const notes = [null, ...stored.map(({ note }) => (status.graph ? note : "Start the workbench with --graph to retrieve."))];
  frame.querySelectorAll("ol").forEach((list, at) => {
    const rows = columns[at].map((fact, place) => row(fact, place, at, known, proof));
    redraw(list, notes[at] ? [html("li", { class: "note" }, notes[at])] : rows);
  });
  frame.querySelectorAll(".joins").forEach((picture, at) => join(picture, columns[at], columns[at + 1], proof));
}

async function retrieve(form, text) {
  const asking = trials;
  const show = (column) => {
    remember(columnName(asking, form), { text, ...column });
    if (trials === asking) draw();
  };
  const question = form.dataset.column === "gold" ? `${asking.view.question} ${text}` : text;
  show({ note: "Retrieving…", pending: true });
  try {
    const facts = await call("api/retrievals", { question, top_k: topK(asking.view.document.setup.top_k) });
    show({ facts: facts.map(({ sources, mentions, ...fact }) => fact) });
  } catch (error) {
    show({ note: error.message });
  }
}

export function showRetrieval(shown) {
  const fresh = shown !== trials;
  trials = shown;
  byId("as-asked").textContent = trials.view.question;
  for (const form of fresh ? forms : []) {
    const stored = recall(columnName(trials, form), {});
    form.text.value = stored.text ?? (form.dataset.column === "gold" ? (trials.view.gold_answers[0] ?? "") : trials.view.question);
    for (const field of form.elements) field.disabled = !status.graph;
    if (status.graph && form.text.value && (!stored.text || stored.pending)) reporting(() => retrieve(form, form.text.value))();
  }
  draw();
}

for (const form of forms) {
  onSubmit(form, ({ text }) => retrieve(form, text));
  form.text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
}
for (const type of ["mouseover", "focusin"]) frame.addEventListener(type, ({ target }) => light(target.closest("[data-fact]")?.dataset.fact));
frame.addEventListener("mouseleave", () => light(null));
