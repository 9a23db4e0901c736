// The prompt's facts as a list: tick, drag, edit and add.
import { byId, factName, html, isPassage, onSubmit, redraw, refuse, triple } from "./dom.js";

const list = byId("facts");
const form = byId("fact-form");
let trials = null;
let editing = null;
let dragging = false;
let drawn = null;

function drag(event, key) {
  if (event.button) return;
  event.preventDefault();
  const row = event.currentTarget.closest("li");
  const stop = new AbortController();
  const listen = (type, handler) => document.addEventListener(type, handler, { signal: stop.signal });
  dragging = true;
  row.classList.add("dragged");
  listen("pointermove", ({ clientY }) => {
    const isBelow = (other) => other !== row && other.getBoundingClientRect().top + other.offsetHeight / 2 > clientY;
    const next = [...list.children].find(isBelow) ?? null;
    if (row.nextElementSibling === next) return;
    // The others move, since a row that leaves the page loses its touch.
    const others = [...list.children].filter((other) => other !== row);
    const split = next ? others.indexOf(next) : others.length;
    row.before(...others.slice(0, split));
    row.after(...others.slice(split));
    row.scrollIntoView({ block: "nearest" });
  });
  for (const type of ["pointerup", "pointercancel"]) {
    listen(type, () => {
      stop.abort();
      dragging = false;
      drawn = null;
      if (type === "pointerup") trials.move(key, [...list.children].indexOf(row));
      showFacts(trials);
    });
  }
}

const typed = () => Object.fromEntries(new FormData(form));

// A fact that came with its own sentence is edited as that sentence, which is all that the model read.
function isWorded(item) {
  const { generator } = trials.view.document.setup;
  const readsTriples = generator && !generator.template && !generator.messages;
  return isPassage(trials.factOf(item)) || (!readsTriples && Boolean(item.fact ? item.fact.text : trials.view.own_wording[item.index]));
}

function openForm(item) {
  const fact = item ? trials.factOf(item) : {};
  const part = item && isWorded(item) ? "text" : "triple";
  for (const label of form.querySelectorAll("[data-part]")) {
    label.hidden = label.control.disabled = label.dataset.part !== part;
    label.control.value = fact[label.control.name] ?? "";
  }
  editing = item && { item, opened: JSON.stringify(typed()) };
  form.hidden = false;
  form.querySelector("label:not([hidden])").control.focus();
}

function closeForm() {
  form.hidden = true;
  (list.querySelector(`[data-focus="edit-${editing?.item.key}"]`) ?? byId("add-fact")).focus();
}

function row(item, place, proof) {
  const fact = trials.factOf(item);
  const name = factName(fact);
  const nudge = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    trials.move(item.key, place + step);
  };
  const part = proof.includes(item.index) ? "proof" : trials.view.data.claimed.includes(item.index) && "source";
  const tag = item.fact ? (item.index === undefined ? "new" : "edited") : part;
  const button = (kind, label, attributes, text) =>
    html("button", { type: "button", class: kind, "data-focus": `${kind}-${item.key}`, "aria-label": label, ...attributes }, text);
  const tick = { type: "checkbox", checked: !item.off, "data-focus": `tick-${item.key}`, change: () => trials.toggle([item.key]) };
  return html(
    "li",
    { class: item.off && "off" },
    button("grip", `Move ${name}`, { title: "Drag, or press ↑ and ↓", pointerdown: (event) => drag(event, item.key), keydown: nudge }),
    html("label", {}, html("input", tick), triple(fact)),
    tag && html("span", { class: `tag ${tag === part ? "in-proof" : ""}` }, tag),
    button("edit", `Edit ${name}`, { click: () => openForm(item) }, "Edit"),
  );
}

export function showFacts(shown) {
  if (shown !== trials) form.hidden = true;
  trials = shown;
  const { sufficient, linking } = trials.view.document;
  const proof = [...(sufficient ?? []), ...(linking ?? [])];
  // A trial's progress must not take a row away from under the pointer.
  const wanted = JSON.stringify([trials.name, trials.current.items, proof, trials.view.data.claimed]);
  if (!dragging && wanted !== drawn) redraw(list, trials.current.items.map((item, place) => row(item, place, proof)));
  drawn = dragging ? null : wanted;
}

byId("add-fact").addEventListener("click", () => openForm(null));
form.querySelector(".link").addEventListener("click", closeForm);
form.addEventListener("keydown", (event) => event.key === "Escape" && closeForm());
onSubmit(form, (fact) => {
  if (fact.text?.trim() === "") return refuse(form.text, "Write what the model is to read.");
  const text = fact.text?.replaceAll("\r\n", "\n");
  if (editing) trials.edit(editing.item, JSON.stringify(fact) === editing.opened ? null : text ? { text } : fact);
  else trials.add(fact);
  closeForm();
});
