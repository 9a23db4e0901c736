// The audit report's two tables. Only one page of rows is ever in the document.
(() => {
  "use strict";
  const data = JSON.parse(document.getElementById("audit-data").textContent);
  const named = (names, values) => Object.fromEntries(names.map((name, at) => [name, values[at]]));
  const rows = data.rows.map((values, position) => ({ position, ...named(data.columns, values) }));
  const things = data.things.map((values) => {
    const thing = named(["kind", "label", "retrieved", "used", "critical", "wrong", "bridge", "holders"], values);
    return { ...thing, answers: thing.holders.length, idle: thing.used ? 0 : thing.retrieved };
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

  function pagedTable(section, size, select, cells) {
    const search = section.querySelector("input");
    let [chosen, first] = [[], 0];
    function draw() {
      const shown = chosen.slice(first, first + size);
      section.querySelector("tbody").replaceChildren(...shown.map((item) => make("tr", {}, ...cells(item))));
      const range = `${first + 1} to ${first + shown.length} of ${chosen.length.toLocaleString("en")}`;
      section.querySelector("[data-count]").textContent = chosen.length ? range : "Nothing matches";
      section.querySelector('[data-page="-1"]').disabled = first === 0;
      section.querySelector('[data-page="1"]').disabled = first + size >= chosen.length;
    }
    function refresh() {
      const words = folded(search.value).split(" ").filter(Boolean);
      const matches = (item, text) => !words.length || words.every((w) => (item.folded ??= folded(text)).includes(w));
      [chosen, first] = [select(matches, words.length > 0), 0];
      draw();
    }
    section.querySelector(".controls").addEventListener("input", refresh);
    for (const button of section.querySelectorAll("[data-page]")) {
      button.addEventListener("click", () => {
        first += size * Number(button.dataset.page);
        draw();
      });
    }
    refresh();
    return refresh;
  }

  const FLAGS = { null: "Correct", memory: "Correct, from memory", shortcut: "Correct, by a shortcut" };

  function outcomes(row) {
    if (row.error !== null) return ["failed"];
    return [row.verdict, row.stage, row.flag && "flagged", { true: "correct", false: "wrong" }[row.correct]];
  }

  function questionCells(row) {
    const question = short(row.question || "(no question)", 240);
    if (row.error !== null) {
      const failure = make("td", { colSpan: 4, className: "warning" }, `Failed: ${short(row.error, 300)}`);
      return [make("th", { scope: "row" }, question, small(row.id)), failure];
    }
    const link = make("a", { href: `pages/${encodeURIComponent(row.key)}.html`, dir: "auto" }, question);
    const expected = row.correct === false ? [small(`expected ${short(row.gold_answers, 80)}`)] : [];
    const outcome = row.stage ? data.stages[row.stage] : row.correct ? (FLAGS[row.flag] ?? `Correct, but ${row.flag}`) : "";
    return [
      make("th", { scope: "row" }, link, small(row.id)),
      make("td", { dir: "auto" }, short(row.answer, 160), ...expected),
      make("td", {}, make("span", { className: `tag toned tone-${data.tones[row.verdict]}` }, row.verdict)),
      make("td", { className: row.stage || row.flag ? "warning" : "" }, outcome),
      number(row.warg_edge?.toFixed(2) ?? ""),
    ];
  }

  const questions = document.getElementById("questions");
  const outcome = questions.querySelector("[data-outcome]");
  const banner = questions.querySelector("[data-scope]");
  let scope = rows;

  function selectQuestions(matches) {
    const sign = Number(questions.querySelector("[data-order]").value);
    const found = scope.filter(
      (row) => (!outcome.value || outcomes(row).includes(outcome.value)) && matches(row, `${row.id} ${row.question} ${row.answer}`),
    );
    const key = (row) => (row.warg_edge === null ? 2 : sign * row.warg_edge);
    return sign ? found.sort((a, b) => key(a) - key(b)) : found;
  }
  const refreshQuestions = pagedTable(questions, 25, selectQuestions, questionCells);

  function showQuestions(chosen, reason = "", filter = "") {
    [scope, outcome.value, questions.querySelector("input").value] = [chosen, filter, ""];
    banner.hidden = !reason;
    banner.firstElementChild.textContent = reason;
    refreshQuestions();
    questions.querySelector("h2").focus({ preventScroll: true });
    questions.scrollIntoView();
  }

  function showDependants(thing) {
    const reason = `${thing.answers ? "Answers that depend" : "No answer depends"} on “${short(thing.label, 200)}”.`;
    showQuestions(thing.holders.map((position) => rows[position]), reason);
  }

  const section = document.getElementById("things");
  function selectThings(matches, searching) {
    const [kind, by] = ["[data-kind]", "[data-order]"].map((name) => section.querySelector(name).value);
    const found = things.filter((thing) => thing.kind === kind && (searching || thing[by]) && matches(thing, thing.label));
    return found.sort((a, b) => b[by] - a[by]);
  }
  pagedTable(section, 10, selectThings, (thing) => [
    make("th", { scope: "row" }, make("button", { className: "link", onclick: () => showDependants(thing) }, short(thing.label, 200))),
    ...["retrieved", "answers", "critical", "wrong", "bridge"].map((name) => number(thing[name])),
  ]);

  banner.lastElementChild.addEventListener("click", () => showQuestions(rows));
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.addEventListener("click", () => showQuestions(rows, "", button.dataset.filter));
  }
  for (const button of document.querySelectorAll("[data-finding]")) {
    const ids = data.examples[button.dataset.finding];
    const reason = `Examples of: ${button.closest("li").querySelector("h3").textContent}.`;
    button.addEventListener("click", () => showQuestions(rows.filter((row) => ids.includes(row.id)), reason));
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
