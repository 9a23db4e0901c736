// Many questions: two plots, a ranked table, and trying other settings on them.
import { byId, counted, grouped, html, onSubmit, redraw, reporting, say, shorten, svg } from "./dom.js";
import { badness, matches, MEASURES, OUTCOMES, outcomeOf, STAGES, trouble } from "./measures.js";
import { go, here, keepDrafts, linkTo, recall, remember, visit } from "./place.js";
import { drawCorners, drawMap, mark } from "./plots.js";
import { ask } from "./question.js";
import { call, follow, isLive, pause, read, refreshStatus, start, status } from "./server.js";
import { openImpact, showSuspects, suspectScope } from "./suspects.js";

const PAGE = 50;
const [filters, changes] = [byId("filters"), byId("changes")];
const restoreFilters = keepDrafts(filters, () => "filters");
const restoreChanges = keepDrafts(changes, () => `changes:${audit.id}`);
const maps = new Map();
let audit = null;
let shownRows = PAGE;
let startedJob = null;

const placeOf = (id) => linkTo({ audit: id, against: null, suspect: null, without: null });
const icon = (outcome) => svg("svg", { class: "icon", viewBox: "0 0 14 14", role: "img", "aria-label": OUTCOMES[outcome] }, mark(outcome, 7, 7, 5));

function linkOf(row) {
  if (row.answer !== null) return { href: linkTo({ view: "question", e: `${audit.id}.${row.key}` }) };
  if (!status.graph || !audit.can_run || !row.question || row.error) return {};
  const { top_k, passages, template } = audit.settings;
  const click = (event) => {
    event.preventDefault();
    return ask(row.question, { top_k, passages, template });
  };
  return { href: linkTo({}), click: reporting(click) };
}

function tableRow({ row, score }) {
  const figure = (value, bad) => html("td", { class: `num heat-${Math.round(4 * (bad ?? 0))}` }, value === null ? "–" : value.toFixed(2));
  const outcome = outcomeOf(row);
  const note = row.error ?? (outcome === "pending" ? "Not run yet" : (STAGES[row.stage] ?? row.verdict));
  const claims = row.claims > 1 && html("span", { class: "small" }, `${row.supported_claims} of ${row.claims} claims are stated by the evidence`);
  const flagged = row.claims > 1 && row.flagged_claim && html("span", { class: "small warning", dir: "auto" }, `Not supported: ${shorten(row.flagged_claim, 160)}`);
  const gold = !row.correct && Boolean(row.gold_answers) && html("span", { class: "small" }, "Gold: ", html("bdi", {}, shorten(row.gold_answers, 60)));
  return html(
    "tr",
    { "data-key": row.key },
    html("th", { scope: "row" }, icon(outcome), html("a", { ...linkOf(row), dir: "auto", "data-focus": row.key }, shorten(row.question || row.id, 200)), html("span", { class: "small reason" }, note)),
    html("td", {}, html("bdi", {}, row.opening), flagged, claims, gold),
    ...Object.keys(MEASURES).map((measure) => figure(row[measure], badness(row, measure))),
    figure(score),
  );
}

function filtered() {
  const [chosen, scope] = [Object.fromEntries(new FormData(filters)), suspectScope()];
  return audit.rows.filter((row) => matches(row, chosen) && (!scope || scope.has(row.id)));
}

/** Once every question has run, a measure that none of them has is only noise. */
function hideUnmeasured() {
  const isPending = audit.rows.some((row) => outcomeOf(row) === "pending");
  const idle = Object.keys(MEASURES).map((measure) => !isPending && audit.rows.every((row) => row[measure] === null));
  const columns = [false, false, ...idle, idle.every(Boolean)];
  for (const row of byId("questions").rows) [...row.cells].forEach((cell, at) => (cell.hidden = columns[at]));
  byId("questions").tHead.querySelector(".small").hidden = idle.every(Boolean);
}

function showRows() {
  const [weights, kept] = [Object.fromEntries(new FormData(filters)), filtered()];
  const unstated = ({ row }) => row.claims - row.supported_claims;
  const ranked = kept.map((row) => ({ row, score: trouble(row, weights) })).sort((a, b) => (b.score ?? -1) - (a.score ?? -1) || unstated(b) - unstated(a));
  byId("sample-note").textContent = kept.length < audit.rows.length ? `Drawn from the ${counted(kept.length, "question")} that the filter shows.` : "";
  redraw(byId("questions").tBodies[0], ranked.slice(0, shownRows).map(tableRow));
  hideUnmeasured();
  byId("more").hidden = ranked.length <= shownRows;
  byId("shown-count").textContent = `${grouped(kept.length)} of ${counted(audit.rows.length, "question")}`;
  const keys = new Set(kept.map((row) => row.key));
  for (const dot of document.querySelectorAll(".plot [data-key]")) dot.classList.toggle("faded", !keys.has(dot.dataset.key));
}

function showMap() {
  const { map, note } = maps.get(audit.id) ?? { note: "The map needs the graph. Start the workbench with --graph." };
  byId("map-note").textContent = note;
  byId("map").parentElement.hidden = !status.graph;
  if (map) drawMap(byId("map"), map, audit.rows, linkOf);
  else byId("map").replaceChildren();
}

async function loadMap(id) {
  maps.set(id, { note: "Drawing the map…" });
  try {
    const map = await call(`views/audits/${id}/map`);
    maps.set(id, { map, note: `${counted(map.facts.length, "fact")} as the retriever embeds them, with each question among its nearest.` });
  } catch (error) {
    maps.set(id, { note: error.message });
  }
  if (audit.id !== id) return;
  showMap();
  showRows();
}

/** The commonest causes of failure, each with its count. */
function causes(failed) {
  const groups = Object.values(Object.groupBy(failed, ({ error }) => error.replace(/^(Line|Item) \d+: /, ""))).sort((a, b) => b.length - a.length);
  if (groups.length === 1) return failed[0].error;
  const rest = groups.slice(3).flat().length;
  return [...groups.slice(0, 3).map((rows) => `${grouped(rows.length)} of them: ${rows[0].error}`), rest && `${grouped(rest)} had other causes.`].filter(Boolean).join(" ");
}

/** What keeps the audit from being whole. */
function shortfall() {
  const failed = audit.rows.filter((row) => row.error);
  const pending = audit.rows.filter((row) => outcomeOf(row) === "pending").length;
  const of = (count) => `${grouped(count)} of ${counted(audit.rows.length, "question")}`;
  return {
    failures: failed.length ? `${of(failed.length)} could not be run. ${causes(failed)}` : "",
    stop: pending && !audit.own ? `This audit is not whole: ${of(pending)} had not been run when it stopped.` : "",
  };
}

function showAudit() {
  const outcomes = audit.rows.map(outcomeOf);
  const count = (...names) => outcomes.filter((outcome) => names.includes(outcome)).length;
  const [judged, pending, failed] = [count("right", "flagged", "wrong"), count("pending"), count("failed")];
  byId("audit-line").textContent = [
    counted(audit.rows.length, "question"),
    judged && `${grouped(count("right", "flagged"))} of ${grouped(judged)} right`,
    pending && `${grouped(pending)} not run yet`,
    failed && `${grouped(failed)} failed`,
    audit.can_run && audit.settings.top_k && `top ${audit.settings.top_k}`,
    `depth ${audit.settings.depth}`,
  ].filter(Boolean).join(" · ");
  byId("audit-actions").hidden = !status.graph || !audit.can_run || isLive(audit.job);
  const note = Object.values(shortfall()).join(" ").trim();
  Object.assign(byId("audit-trouble"), { hidden: !note, textContent: note });
  Object.assign(byId("run-all"), { hidden: !pending && !failed, textContent: pending || !audit.own ? `Run all ${grouped(audit.rows.length)}` : `Retry the ${grouped(failed)} that failed` });
  const legend = Object.entries(OUTCOMES).filter(([outcome]) => count(outcome));
  byId("outcomes-legend").replaceChildren(...legend.map(([outcome, name]) => html("li", {}, icon(outcome), `${grouped(count(outcome))} ${name}`)));
  if (status.graph && !maps.has(audit.id)) loadMap(audit.id);
  showMap();
  // Logs with no gold and no graph give the corners nothing to pull by.
  byId("plots").hidden = !status.graph && !judged;
  drawCorners(byId("corners"), audit.rows, linkOf);
  showRows();
}

function showChanges(open) {
  remember("changes-open", open);
  changes.hidden = !open || !status.graph || !audit.can_run;
  byId("open-changes").setAttribute("aria-expanded", open);
}

async function showComparison(signal) {
  const before = here().against ?? audit.before;
  const others = status.audits.filter((other) => other.id !== audit.id);
  const options = others.map((other) => html("option", { value: other.id, selected: other.id === before }, `Against ${other.name}`));
  byId("against").replaceChildren(html("option", { value: "none" }, "Compare with…"), ...options);
  byId("against").hidden = !others.length;
  const [card, path] = [byId("comparison"), `views/audits/${audit.id}/comparison`];
  const query = new URLSearchParams({ before });
  const { markup } = before && before !== "none" ? await read(`${path}?${query}`, signal) : {};
  if (signal.aborted) return;
  card.hidden = !markup;
  card.firstElementChild.href = `${path}/page?${query}`;
  card.lastElementChild.innerHTML = markup ?? ""; // Escaped by the template that rendered it.
  if (markup === "" && here().against) say("These audits have completed no question in common.");
}

export async function openMany({ audit: wanted }, signal) {
  const { audits } = await refreshStatus();
  if (signal.aborted) return;
  const { id } = (wanted ? audits.find((other) => other.id === wanted) : audits[0]) ?? {};
  byId("no-audits").hidden = audits.length > 0;
  byId("unknown-audit").hidden = Boolean(id) || !audits.length;
  byId("audit").hidden = !id;
  byId("audit-job").hidden = true;
  if (!id) return byId("unknown-audit").lastElementChild.replaceChildren(...audits.map((other) => html("li", {}, html("a", { href: placeOf(other.id) }, other.name))));
  byId("audit-choice").replaceChildren(...audits.map((other) => html("option", { value: other.id, selected: other.id === id }, other.name)));
  const load = async () => {
    const loaded = await read(`views/audits/${id}`, signal);
    if (signal.aborted) return;
    if (audit?.id !== id) for (const name of ["comparison", "advice", "suspects", "impact"]) byId(name).hidden = true;
    audit = loaded;
    showAudit();
    restoreChanges(audit.settings);
    showChanges(recall("changes-open", false));
    await showComparison(signal);
    if (isLive(audit.job) || signal.aborted) return;
    await showSuspects(id, signal);
    if (!signal.aborted) showRows();
  };
  restoreFilters();
  await load();
  if (signal.aborted) return;
  reporting(() => openImpact(id, signal))();
  const isWatched = isLive(audit.job) || audit.job?.id === startedJob;
  const count = ({ done, total }) => total && `${done} of ${total}`;
  // A long table is drawn again less often.
  const onNews = () => load().then(() => pause(audit.rows.length));
  const job = await follow(audit.job, byId("audit-job"), { signal, count, onNews });
  if (signal.aborted) return;
  if (isWatched) reporting(() => openImpact(id, signal))();
  startedJob = null;
  const failure = job?.error ?? (job && isWatched && shortfall().failures);
  if (failure) say(failure);
}

async function run(from, body) {
  const { id, job } = await start(`api/audits/${from}/runs`, body);
  startedJob = job.id;
  showChanges(false);
  visit(placeOf(id));
}

onSubmit(filters, () => {});
for (const field of filters.elements) field.addEventListener("input", () => audit && showRows());
onSubmit(changes, ({ template, top_k, passages, sample }) => {
  const ids = filtered().length < audit.rows.length ? filtered().map((row) => row.id) : null;
  return run(audit.id, { template: template.replaceAll("\r\n", "\n"), top_k: Number(top_k), passages: Boolean(passages), sample: Number(sample), ids });
});
byId("run-all").addEventListener("click", reporting(() => run(audit.id, {})));
byId("open-changes").addEventListener("click", () => showChanges(changes.hidden));
byId("audit-choice").addEventListener("change", ({ target }) => visit(placeOf(target.value)));
byId("against").addEventListener("change", ({ target }) => go({ against: target.value }));
byId("more").addEventListener("click", () => {
  shownRows += PAGE;
  showRows();
});
byId("audit").addEventListener("mouseover", ({ target }) => {
  const key = target.closest("[data-key]")?.dataset.key;
  for (const element of byId("audit").querySelectorAll(".lit")) element.classList.remove("lit");
  for (const element of key ? byId("audit").querySelectorAll(`[data-key="${CSS.escape(key)}"]`) : []) element.classList.add("lit");
});
