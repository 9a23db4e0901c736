// The trials of one explanation. Each is a whole prompt, and knows the trial that it was made from.
import { factName } from "./dom.js";
import { recall, remember } from "./place.js";
import { call } from "./server.js";

/** An item is {key, index?, fact?, off?}: a fact of the evidence, a new one, or a new one in its place. */
export class Trials {
  constructor(view, onChange) {
    Object.assign(this, { view, onChange, evidence: view.document.evidence });
    // Ids of saved explanations recur between runs of the server, so the content is in the name.
    this.name = `trials:${view.origin}:${view.question}:${this.evidence.map((fact) => fact.id.slice(0, 4)).join("")}`;
    const items = this.evidence.map((_, index) => ({ key: `e${index}`, index }));
    const original = { label: "The original", items, template: null, answer: view.document.answer };
    Object.assign(this, recall(this.name, { all: [original], at: 0 }));
    for (const trial of this.all) if (isPending(trial)) this.#run(trial);
  }

  get current() {
    return this.all[this.at];
  }

  factOf(item) {
    return item.fact ?? this.evidence[item.index];
  }

  /** The evidence that this trial leaves out or rewrites. */
  get removed() {
    return this.current.items.filter((item) => item.index !== undefined && (item.off || item.fact)).map((item) => item.index);
  }

  holds(fact) {
    return this.current.items.some((item) => !item.off && this.factOf(item).text === fact.text);
  }

  /** Remove these items, or if all are out, put them back. */
  toggle(keys, name) {
    const chosen = this.current.items.filter((item) => keys.includes(item.key));
    if (!chosen.length) return;
    const off = chosen.some((item) => !item.off);
    const items = this.current.items.map((item) => (chosen.includes(item) ? { ...item, off } : item));
    this.#try(`${off ? "Removed" : "Put back"} ${name ?? factName(this.factOf(chosen[0]))}`, { items });
  }

  move(key, place) {
    const item = this.current.items.find((other) => other.key === key);
    if (place < 0 || place >= this.current.items.length || this.current.items[place] === item) return;
    const items = this.current.items.filter((other) => other !== item).toSpliced(place, 0, item);
    this.#try(`Moved ${factName(this.factOf(item))} to place ${place + 1}`, { items });
  }

  edit(key, fact) {
    const items = this.current.items.map((item) => (item.key === key ? { ...item, fact, off: false } : item));
    this.#try(`Rewrote a fact as ${factName(fact)}`, { items });
  }

  add(fact) {
    const known = this.current.items.find((item) => item.off && fact.text && this.factOf(item).text === fact.text);
    if (known) return this.toggle([known.key]);
    this.#try(`Added ${factName(fact)}`, { items: [...this.current.items, { key: `n${this.all.length}`, fact }] });
  }

  reword(template) {
    this.#try("Edited the prompt", { template });
  }

  show(at) {
    this.at = at;
    this.#changed();
  }

  undo() {
    this.show(this.current.from ?? 0);
  }

  #try(label, changes) {
    const { items, template } = this.current;
    const trial = { items, template, ...changes, label, from: this.at };
    this.show(this.all.push(trial) - 1);
    this.#run(trial);
  }

  async #run(trial) {
    const facts = trial.items.filter((item) => !item.off).map((item) => item.fact ?? item.index);
    try {
      Object.assign(trial, await call(`api/explanations/${this.view.id}/trials`, { facts, template: trial.template }));
    } catch (error) {
      trial.error = error.message;
    }
    this.#changed();
  }

  #changed() {
    remember(this.name, { all: this.all, at: this.at });
    this.onChange();
  }
}

export const isPending = (trial) => trial.answer === undefined && !trial.error;
