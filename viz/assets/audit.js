// The audit report's two tables. Only one page of rows is ever in the document.
(() => {
  "use strict";
  const data = JSON.parse(document.getElementById("audit-data").textContent);
  const named = (names, values) => Object.fromEntries(names.map((name, at) => [name, values[at]]));
  const rows = data.rows.map((values, position) => ({ position, ...named(data.columns, values) }));
  const things = data.things.map((values) => {
    const thing = named(["kind", "label", "retrieved", "used", "critical", "wrong", "bridge", "holders", "soleFor", "unknownFor", "wording", "key"], values);
    return { ...thing, answers: thing.holders.length, sole: thing.soleFor.length, unknown: thing.unknownFor.length, idle: thing.used || thing.unknownFor.length ? 0 : thing.retrieved };
  });

  function make(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }
  const short = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
  const number = (value) => make("td", { className: "num" }, value);
  const small = (text) => make("span", { className: "small" }, text);
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();

  // All that is chosen lives in the address, so Back, a reload and a link show the same rows.
  const controls = [...document.querySelectorAll(".controls [name]")];
  let state = new URLSearchParams(location.hash.slice(1));
  const tables = [];

  function show() {
    state = new URLSearchParams(location.hash.slice(1));
    for (const control of controls) {
      const value = state.get(control.name) ?? control.options?.[0].value ?? "";
      if (control.value !== value) control.value = value;
    }
    for (const table of tables) table.draw();
    showPage(state.get("open"));
  }

  // A one-file report holds its questions' pages. Any other has them beside it, unless it was moved.
  let hasFolder = data.pages === null;
  let opened = null;

  function showPage(key) {
    const [frame, isHeld] = [document.getElementById("question"), Object.hasOwn(data.pages ?? {}, key)];
    document.getElementById("report").hidden = isHeld;
    frame.hidden = !isHeld;
    if (isHeld && key !== opened) KGExplain.unpack(data.pages[key], frame.lastElementChild).then(() => scrollTo(0, 0));
    if (opened && !isHeld) questions.scrollIntoView();
    opened = isHeld ? key : null;
  }

  function linkTo(row, words) {
    const own = new URLSearchParams(state);
    own.set("open", row.key);
    const href = hasFolder ? `pages/${encodeURIComponent(row.key)}.html#${state}${state.size ? "&" : ""}questions` : data.pages?.[row.key] && `#${own}`;
    return href ? make("a", { href, dir: "auto" }, words) : make("span", { dir: "auto" }, words);
  }

  function strand() {
    hasFolder = false;
    for (const part of document.querySelectorAll("[data-needs-folder], [data-stranded]")) part.hidden = !part.hidden;
    show();
  }

  function choose(changes, { step = false } = {}) {
    state.delete("questions");
    for (const [name, value] of Object.entries(changes)) value ? state.set(name, value) : state.delete(name);
    history[step ? "pushState" : "replaceState"](null, "", `#${state}`);
    show();
  }

  function pagedTable(section, size, select, cells) {
    const from = `${section.id}-from`;
    const first = () => Math.max(Number(state.get(from)) || 0, 0);
    function chosen() {
      const words = folded(section.querySelector("input").value).split(" ").filter(Boolean);
      const matches = (item, text) => !words.length || words.every((w) => (item.folded ??= folded(text)).includes(w));
      return select(matches, words.length > 0);
    }
    function draw(whole = false) {
      const all = chosen();
      const start = whole || first() >= all.length ? 0 : first();
      const shown = whole ? all : all.slice(start, start + size);
      const body = document.createDocumentFragment();
      for (const item of shown) body.append(make("tr", {}, ...cells(item)));
      section.querySelector("tbody").replaceChildren(body);
      const range = `${start + 1} to ${start + shown.length} of ${all.length.toLocaleString("en")}`;
      section.querySelector("[data-count]").textContent = all.length ? range : "Nothing matches";
      section.querySelector('[data-page="-1"]').disabled = start === 0;
      section.querySelector('[data-page="1"]').disabled = start + shown.length >= all.length;
    }
    section.querySelector(".controls").addEventListener("input", ({ target }) => choose({ [target.name]: target.value, [from]: 0 }));
    for (const button of section.querySelectorAll("[data-page]")) {
      button.addEventListener("click", () => choose({ [from]: first() + size * Number(button.dataset.page) }));
    }
    tables.push({ draw });
    return { draw, chosen };
  }

  function outcomes(row) {
    if (row.error !== null) return ["failed"];
    const warned = (row.warnings ?? "").split(" ").map((kind) => `warning:${kind}`);
    return [...warned, row.verdict, row.stage, row.flag && "flagged", { true: "correct", false: "wrong" }[row.correct]];
  }

  function questionCells(row) {
    const question = short(row.question || "(no question)", 240);
    if (row.error !== null) {
      const failure = make("td", { colSpan: 4, className: "warning" }, `Failed: ${short(row.error, 300)}`);
      return [make("th", { scope: "row" }, question, small(row.id)), failure];
    }
    const expected = row.correct === false ? [small(`expected ${short(row.gold_answers, 80)}`)] : [];
    const isOther = row.flagged_claim && row.flagged_claim !== row.opening;
    const flagged = isOther ? [make("span", { className: "small warning" }, `Not supported: ${short(row.flagged_claim, 200)}`)] : [];
    // A wrong answer may well be grounded, and must not look sound for that.
    const tag = (tone, words) => make("span", { className: `tag toned tone-${tone}` }, words);
    const tags = row.correct === false ? [tag("red", "wrong"), tag("grey", row.verdict)] : [tag(data.tones[row.verdict], row.verdict)];
    const outcome = row.stage ? data.stages[row.stage] : row.correct ? data.flags[row.flag ?? ""] : "";
    return [
      make("th", { scope: "row" }, linkTo(row, question), small(row.id)),
      make("td", { dir: "auto" }, row.opening, ...flagged, ...expected),
      make("td", {}, ...tags),
      make("td", { className: row.stage || row.flag ? "warning" : "" }, outcome),
      number(row.warg_edge?.toFixed(2) ?? ""),
    ];
  }

  const questions = document.getElementById("questions");
  const outcome = questions.querySelector("[data-outcome]");
  const banner = questions.querySelector("[data-scope]");

  // By name and not by place, so that a link still holds after the audit has grown.
  const address = (thing) => `${thing.kind}:${thing.key}`;

  function dependants(thing) {
    const name = `“${short(thing.label, 200)}”`;
    const count = (number) => `${number} answer${number === 1 ? "" : "s"}`;
    const shared = thing.answers - thing.sole;
    const none = thing.unknown ? "No answer is known to depend" : "No answer depends";
    const said = [thing.answers ? `Answers that depend on ${name}: ${thing.answers}.` : `${none} on ${name}.`];
    if (shared && thing.kind === "source") said.push(`For ${count(shared)} it is not the only support.`);
    if (thing.unknown) said.push(`${count(thing.unknown)} had it in the prompt and could not be checked.`);
    return [thing.holders.map((position) => rows[position]), said.join(" ")];
  }

  /** The rows that the address narrows the list to, and the words that say so. */
  function scope() {
    const withIds = (ids) => rows.filter((row) => ids.includes(row.id));
    const thing = state.has("on") && things.find((other) => address(other) === state.get("on"));
    const [examples, suspect] = [data.examples[state.get("finding")], data.suspects[state.get("suspect")]];
    if (thing) return dependants(thing);
    if (Array.isArray(suspect)) return [withIds(suspect[1]), `Answers that count against “${short(suspect[0], 200)}”.`];
    const claim = data.flagged[state.get("claim")];
    if (Array.isArray(claim)) return [withIds(claim[1]), `Answers that claim “${short(claim[0], 200)}”`];
    const isLost = ["on", "finding", "suspect", "claim"].some((name) => state.get(name)) || (state.get("show") && !outcome.value);
    if (!Array.isArray(examples)) return isLost ? [[], "This address names something that the audit does not hold."] : [rows, ""];
    return [withIds(examples), `Examples of: ${document.querySelectorAll(".findings h3")[state.get("finding")].textContent}.`];
  }

  function selectQuestions(matches) {
    const [within, reason] = scope();
    banner.hidden = !reason;
    banner.firstElementChild.textContent = reason;
    const sign = Number(questions.querySelector("[data-order]").value);
    const found = within.filter(
      (row) => (!outcome.value || outcomes(row).includes(outcome.value)) && matches(row, `${row.id} ${row.question} ${row.answer} ${row.gold_answers}`),
    );
    const key = (row) => (row.warg_edge === null ? 2 : sign * row.warg_edge);
    return sign ? found.sort((a, b) => key(a) - key(b)) : found;
  }
  const questionTable = pagedTable(questions, 25, selectQuestions, questionCells);

  function showQuestions(chosen = {}) {
    choose({ on: "", finding: "", suspect: "", claim: "", show: "", search: "", "questions-from": 0, ...chosen }, { step: true });
    questions.querySelector("h2").focus({ preventScroll: true });
    questions.scrollIntoView();
  }
  const showDependants = (thing) => showQuestions({ on: address(thing) });

  function exportList() {
    const names = ["id", "question", "main_claim", "answer", "gold_answers", "correct", "verdict", "stage", "error", "key"];
    // The apostrophe keeps a spreadsheet from running anyone's text as a formula.
    const cell = (value) => `"${String(value ?? "").replace(/^(?='*(\s*[=+\-@＝＋－＠]|[\t\r]))(?![+-]?[\d.]+$)/, "'").replaceAll('"', '""')}"`;
    const lines = [names, ...questionTable.chosen().map((row) => names.map((name) => row[name]))];
    const text = lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("");
    make("a", { href: URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" })), download: "answers.csv" }).click();
  }

  const section = document.getElementById("things");
  function selectThings(matches, searching) {
    const [kind, by] = ["[data-kind]", "[data-order]"].map((name) => section.querySelector(name).value);
    const found = things.filter(
      (thing) => thing.kind === kind && (searching || thing[by]) && matches(thing, `${thing.label} ${thing.wording}`),
    );
    return found.sort((a, b) => b[by] - a[by]);
  }

  /** While searching, the words of a fact around the first that its label does not show. */
  function foundWords({ label, wording }) {
    const words = folded(section.querySelector("input").value).split(" ");
    const hidden = words.find((word) => !folded(label).includes(word));
    const start = hidden ? Math.max(folded(wording).indexOf(hidden) - 60, 0) : null;
    return start === null ? [] : [small(`${start ? "…" : ""}${short(wording.slice(start), 200)}`)];
  }
  pagedTable(section, 10, selectThings, (thing) => [
    make("th", { scope: "row" }, make("button", { className: "link", onclick: () => showDependants(thing) }, short(thing.label, 200)), ...foundWords(thing)),
    ...["retrieved", "answers", "sole", "unknown", "critical", "wrong", "bridge"].map((name) => number(thing[name])),
  ]);

  banner.lastElementChild.addEventListener("click", () => showQuestions());
  questions.querySelector("[data-export]").addEventListener("click", exportList);
  for (const [attribute, name] of [["filter", "show"], ["finding", "finding"], ["suspect", "suspect"], ["claim", "claim"]]) {
    for (const button of document.querySelectorAll(`#report [data-${attribute}]`)) {
      button.addEventListener("click", () => showQuestions({ [name]: button.dataset[attribute] }));
    }
  }
  document.querySelector("[data-leave]").addEventListener("click", (event) => {
    event.preventDefault();
    choose({ open: "" }, { step: true });
  });
  if (hasFolder) document.head.append(make("script", { src: "pages/assets/here.js", onerror: strand }));
  addEventListener("popstate", show);
  // A browser puts its own memory of the controls back after the scripts have run.
  addEventListener("pageshow", show);
  addEventListener("beforeprint", () => questionTable.draw(true));
  addEventListener("afterprint", show);
  show();
  if (["on", "finding", "suspect", "claim", "questions"].some((name) => state.has(name))) {
    addEventListener("load", () => questions.scrollIntoView());
  }
  if (data.graph) {
    function onPick(item) {
      const [kind, label] = item?.kind === "node" ? ["entity", item.label] : ["fact", data.drawn[item?.facts[0]]];
      const thing = things.find((other) => other.kind === kind && other.label === label);
      if (thing) showDependants(thing);
    }
    KGExplain.drawGraph(section.querySelector("[data-graph]"), data.graph, { onPick });
  }
})();
