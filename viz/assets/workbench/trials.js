// The trials of one explanation. Each is a whole prompt, and knows the trial that it was made from.
import { factName } from "./dom.js";
import { recall, remember } from "./place.js";
import { call, cancel, followed, isLive, pause, read, stageOf } from "./server.js";

/** An item is {key, index?, fact?, off?}: a fact of the evidence, a new one, or a new one in its place. */
export class Trials {
  constructor(view, onChange) {
    Object.assign(this, { view, onChange, evidence: view.document.evidence });
    // Ids of saved explanations recur between runs of the server, so the content is in the name.
    this.name = `trials-2:${view.origin}:${view.question}:${this.evidence.map((fact) => fact.id.slice(0, 4)).join("")}`;
    const items = this.evidence.map((_, index) => ({ key: `e${index}`, index }));
    const original = { label: "The original", items, template: null, plain: view.main_claim };
    Object.assign(this, recall(this.name, { all: [original], at: 0 }));
    for (const trial of this.all) if (isPending(trial)) this.#run(trial);
  }

  /** Carry on from the trials of the same question asked before, if it had the same evidence. */
  inherit(name) {
    const earlier = recall(name, null);
    const prompt = (evidence) => JSON.stringify(evidence.map((fact) => fact.text));
    if (!earlier || this.all.length > 1 || prompt(earlier.evidence) !== prompt(this.evidence)) return;
    const dated = earlier.answer !== this.view.document.answer;
    this.all.push(...earlier.all.slice(1).map((trial) => ({ ...trial, dated: trial.dated || dated })));
    for (const trial of this.all) if (isPending(trial)) this.#run(trial);
    this.show(earlier.at);
  }

  bequeath(name) {
    const evidence = this.evidence.map(({ text }) => ({ text }));
    remember(name, { evidence, answer: this.view.document.answer, all: this.all, at: this.at });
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
  toggle(keys, name, onlyRemove = false) {
    const chosen = this.current.items.filter((item) => keys.includes(item.key));
    if (!chosen.length) return;
    const off = onlyRemove || chosen.some((item) => !item.off);
    const items = this.current.items.map((item) => (chosen.includes(item) ? { ...item, off } : item));
    this.#try(`${off ? "Removed" : "Put back"} ${name ?? factName(this.factOf(chosen[0]))}`, { items });
  }

  move(key, place) {
    const item = this.current.items.find((other) => other.key === key);
    if (place < 0 || place >= this.current.items.length || this.current.items[place] === item) return;
    const items = this.current.items.filter((other) => other !== item).toSpliced(place, 0, item);
    this.#try(`Moved ${factName(this.factOf(item))} to place ${place + 1}`, { items });
  }

  /** `fact` is null when the form was left as it was. An item that was undone comes back. */
  edit(item, fact) {
    const { key } = item;
    const edited = { ...item, ...(fact && { fact }), off: false };
    const others = this.current.items;
    const items = others.some((other) => other.key === key) ? others.map((other) => (other.key === key ? edited : other)) : [...others, edited];
    this.#try(fact ? `Rewrote a fact as ${factName(fact.text ? { text: fact.text } : fact)}` : `Left as it was: ${factName(this.factOf(item))}`, { items });
  }

  add(fact) {
    const known = this.current.items.find((item) => item.off && fact.text && this.factOf(item).text === fact.text);
    if (known) return this.toggle([known.key]);
    this.#try(`Added ${factName(fact)}`, { items: [...this.current.items, { key: `n${this.all.length}`, fact }] });
  }

  reword(template) {
    this.#try("Edited the prompt", { template });
  }

  retry() {
    const { items, template, label, from } = this.current;
    this.#run((this.all[this.at] = { items, template, label, from }));
    this.#changed();
  }

  /** Every trial in hand, since each waits for the one before it. */
  async cancel() {
    const pending = this.all.filter(isPending);
    for (const trial of pending) trial.cancelled = true;
    await Promise.all(pending.filter((trial) => trial.job).map((trial) => cancel(trial.job)));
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

  // A reload follows the job that was started, and so pays for no second call.
  async #run(trial) {
    const facts = trial.items.filter((item) => !item.off).map((item) => item.fact ?? item.index);
    try {
      trial.job ??= await call(`views/explanations/${encodeURIComponent(this.view.id)}/trials`, { facts, template: trial.template });
      this.#changed();
      if (trial.cancelled) await cancel(trial.job);
      let wait = 20;
      // At least once, since a quick job has ended by the time that it is announced.
      do {
        await pause(wait);
        wait = Math.min(1.5 * wait, 250);
        followed.add(trial.job.id);
        const { job, result } = await read(`views/trials/${trial.job.id}`);
        const isNews = JSON.stringify(job) !== JSON.stringify(trial.job);
        Object.assign(trial, result, { job });
        if (isNews && isLive(job)) this.#changed();
      } while (isLive(trial.job));
      if (trial.job.state !== "done") trial.error = trial.job.error ?? "Cancelled.";
    } catch (error) {
      trial.error = error.message;
    }
    trial.ended = true;
    this.#changed();
  }

  #changed() {
    remember(this.name, { all: this.all, at: this.at });
    this.onChange();
  }
}

export const isPending = (trial) => trial.from !== undefined && !trial.ended;

/** What a pending trial is doing, or what is holding it up. */
export const progressOf = ({ job }) => job?.notice ?? `${job ? stageOf(job) : "Asking"}…`;
