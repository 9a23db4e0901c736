// Building elements. Text only ever goes in as text.
export const byId = (id) => document.getElementById(id);

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.filter((child) => child !== false && child != null));
  return made;
}

/** An attribute whose value is a function is a listener for the event of that name. */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const shorten = (text, length) => ([...text].length > length ? `${[...text].slice(0, length - 1).join("")}…` : text);
export const grouped = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const isPassage = (fact) => fact.kind === "passage" || !fact.subject;

/** A fact's text for reading, as `wording.prose` gives it. */
function prose(text) {
  try {
    const values = text.startsWith('{"') ? Object.values(JSON.parse(text)) : [];
    text = values.filter((value) => typeof value === "string").sort((a, b) => b.length - a.length)[0] ?? text;
  } catch {
    // It only began like JSON.
  }
  return text.replaceAll("<SEP>", " ");
}

/** A passage's words, or a row's columns and values. */
function reading(fact) {
  const isRow = fact.cells?.length && fact.cells.every(([, value]) => value.length < 200);
  return isRow ? fact.cells.map(([column, value]) => (column ? `${column}: ${value}` : value)).join(" · ") : prose(fact.text);
}

export const factName = (fact) => shorten(isPassage(fact) ? reading(fact) : `${fact.subject} · ${fact.predicate} → ${prose(fact.object)}`, 120);

export function triple(fact) {
  if (isPassage(fact)) return html("span", { class: "triple" }, html(fact.cells?.length ? "bdi" : "q", { dir: "auto" }, shorten(reading(fact), 160)));
  const part = (text) => html("bdi", {}, shorten(text, 120));
  const relation = html("span", { class: "relation" }, part(fact.predicate));
  return html("span", { class: "triple" }, part(fact.subject), " ", relation, " ", part(prose(fact.object)));
}

/** Replace an element's children, keeping the focus on whatever has the same data-focus. */
export function redraw(parent, children) {
  const name = parent.contains(document.activeElement) && document.activeElement.dataset.focus;
  parent.replaceChildren(...children);
  if (name) parent.querySelector(`[data-focus="${CSS.escape(name)}"]`)?.focus();
}

export function say(message) {
  byId("alert").hidden = !message;
  byId("alert").firstElementChild.textContent = message ?? "";
}

/** A listener that shows its failure to the user. */
export const reporting = (handler) => async (event) => {
  try {
    await handler(event);
  } catch (error) {
    say(error.message);
  }
};

export function onSubmit(form, handler) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    say(null);
    reporting(() => handler(Object.fromEntries(new FormData(form))))();
  });
}

/** Keep a form open, and say beside the field what is wrong with it until it is changed. */
export function refuse(field, problem) {
  field.setCustomValidity(problem);
  field.reportValidity();
  field.addEventListener("input", () => field.setCustomValidity(""), { once: true });
}
