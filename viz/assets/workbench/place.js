// Where this tab is, and what it remembers. Both outlast a reload, and no other tab sees either.
export const here = () => ({ view: "question", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });

export function linkTo(changes) {
  const parts = Object.entries({ ...here(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

export function go(changes) {
  location.hash = linkTo(changes);
}

/** Open an address, even if it is the one that is open. */
export function visit(address) {
  if (address === location.hash) window.dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

const unsaved = new Map();

export function recall(name, otherwise) {
  try {
    return unsaved.get(name) ?? JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(name, value) {
  unsaved.delete(name);
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    unsaved.set(name, value); // Storage is full or forbidden, so this lasts until a reload.
  }
}

/** Keep what is typed in a form, under a name that `nameNow` gives. */
export function keepDrafts(form, nameNow) {
  const fields = [...form.elements].filter((field) => field.name);
  const property = (field) => (field.type === "checkbox" ? "checked" : "value");
  const save = () => remember(nameNow(), Object.fromEntries(fields.map((field) => [field.name, field[property(field)]])));
  for (const field of fields) field.addEventListener("input", save);
  return function restore(defaults = {}) {
    const values = { ...defaults, ...recall(nameNow(), {}) };
    for (const field of fields) if (field.name in values) field[property(field)] = values[field.name];
  };
}
