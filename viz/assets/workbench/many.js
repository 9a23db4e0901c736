// Many questions: two plots, a ranked table, and trying other settings on them.
import { byId, counted, grouped, html, onSubmit, redraw, reporting, say, shorten, svg } from "./dom.js";
import { badness, matches, MEASURES, OUTCOMES, outcomeOf, STAGES, trouble } from "./measures.js";
import { go, keepDrafts, linkTo, recall, remember } from "./place.js";
import { drawCorners, drawMap, mark } from "./plots.js";
import { ask } from "./question.js";
import { call, follow, isLive, pause, refreshStatus, status } from "./server.js";

const PAGE = 50;
const [filters, changes] = [byId("filters"), byId("changes")];
const restoreFilters = keepDrafts(filters, () => "filters");
const restoreChanges = keepDrafts(changes, () => `changes:${audit.id}`);
const maps = new Map();
let audit = null;
let shownRows = PAGE;

const icon = (outcome) => svg("svg", { class: "icon", viewBox: "0 0 14 14", role: "img", "aria-label": OUTCOMES[outcome] }, mark(outcome, 7, 7, 5));

function linkOf(row) {
  if (row.answer !== null) return { href: linkTo({ view: "question", e: `${audit.id}.${row.key}` }) };
  if (!status.graph || row.error) return {};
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
  const gold = !row.correct && Boolean(row.gold_answers) && html("span", { class: "small" }, "Gold: ", html("bdi", {}, shorten(row.gold_answers, 60)));
  return html(
    "tr",
    { "data-key": row.key },
    html("th", { scope: "row" }, icon(outcome), html("a", { ...linkOf(row), dir: "auto", "data-focus": row.key }, shorten(row.question || row.id, 200)), html("span", { class: "small reason" }, note)),
    html("td", {}, html("bdi", {}, shorten(row.answer ?? "", 80)), gold),
    ...Object.keys(MEASURES).map((measure) => figure(row[measure], badness(row, measure))),
    figure(score),
  );
}

function showRows() {
  const chosen = Object.fromEntries(new FormData(filters));
  const kept = audit.rows.filter((row) => matches(row, chosen));
  const ranked = kept.map((row) => ({ row, score: trouble(row, chosen) })).sort((a, b) => (b.score ?? -1) - (a.score ?? -1));
  redraw(byId("questions").tBodies[0], ranked.slice(0, shownRows).map(tableRow));
  byId("more").hidden = ranked.length <= shownRows;
  byId("shown-count").textContent = `${grouped(kept.length)} of ${counted(audit.rows.length, "question")}`;
  const keys = new Set(kept.map((row) => row.key));
  for (const dot of document.querySelectorAll(".plot [data-key]")) dot.classList.toggle("faded", !keys.has(dot.dataset.key));
}

function showMap() {
  const { map, note } = maps.get(audit.id) ?? { note: "The map needs the graph. Start the workbench with --graph." };
  byId("map-note").textContent = note;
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

function showAudit() {
  const outcomes = audit.rows.map(outcomeOf);
  const count = (...names) => outcomes.filter((outcome) => names.includes(outcome)).length;
  const [judged, pending] = [count("right", "flagged", "wrong"), count("pending")];
  byId("audit-line").textContent = [
    counted(audit.rows.length, "question"),
    judged && `${grouped(count("right", "flagged"))} of ${grouped(judged)} right`,
    pending && `${grouped(pending)} not run yet`,
    audit.settings.top_k && `top ${audit.settings.top_k}`,
    `depth ${audit.settings.depth}`,
  ].filter(Boolean).join(" · ");
  byId("audit-actions").hidden = !status.graph || isLive(audit.job);
  Object.assign(byId("run-all"), { hidden: !pending, textContent: `Run all ${grouped(audit.rows.length)}` });
  const legend = Object.entries(OUTCOMES).filter(([outcome]) => count(outcome));
  byId("outcomes-legend").replaceChildren(...legend.map(([outcome, name]) => html("li", {}, icon(outcome), `${grouped(count(outcome))} ${name}`)));
  if (status.graph && !maps.has(audit.id)) loadMap(audit.id);
  showMap();
  drawCorners(byId("corners"), audit.rows, linkOf);
  showRows();
}

function showChanges(open) {
  remember("changes-open", open);
  changes.hidden = !open || !status.graph;
  byId("open-changes").setAttribute("aria-expanded", open);
}

export async function openMany({ audit: wanted }, signal) {
  const { audits } = await refreshStatus();
  byId("no-audits").hidden = audits.length > 0;
  byId("audit").hidden = !audits.length;
  byId("audit-job").hidden = true;
  if (!audits.length || signal.aborted) return;
  const { id } = audits.find((other) => other.id === wanted) ?? audits[0];
  byId("audit-choice").replaceChildren(...audits.map((other) => html("option", { value: other.id, selected: other.id === id }, other.name)));
  const load = async () => {
    const loaded = await call(`api/audits/${id}`);
    if (signal.aborted) return;
    if (audit?.id !== id) byId("comparison").replaceChildren();
    audit = loaded;
    showAudit();
    if (!audit.before) return;
    const { markup } = await call(`views/audits/${id}/comparison?before=${audit.before}`);
    if (!signal.aborted) byId("comparison").innerHTML = markup; // Escaped by the template that rendered it.
  };
  restoreFilters();
  await load();
  if (signal.aborted) return;
  restoreChanges(audit.settings);
  showChanges(recall("changes-open", false));
  const count = ({ done, total }) => total && `${done} of ${total}`;
  // A long table is drawn again less often.
  const onNews = () => load().then(() => pause(audit.rows.length));
  const job = await follow(audit.job, byId("audit-job"), { signal, count, onNews });
  if (job?.error && !signal.aborted) say(job.error);
}

async function run(from, body) {
  const { id } = await call(`api/audits/${from}/runs`, body);
  showChanges(false);
  if (linkTo({ audit: id }) === location.hash) window.dispatchEvent(new HashChangeEvent("hashchange"));
  else go({ audit: id });
}

onSubmit(filters, () => {});
for (const field of filters.elements) field.addEventListener("input", () => audit && showRows());
onSubmit(changes, ({ template, top_k, passages, sample }) =>
  run(audit.id, { template: template.replaceAll("\r\n", "\n"), top_k: Number(top_k), passages: Boolean(passages), sample: Number(sample) }),
);
byId("run-all").addEventListener("click", reporting(() => run(audit.id, {})));
byId("open-changes").addEventListener("click", () => showChanges(changes.hidden));
byId("audit-choice").addEventListener("change", ({ target }) => go({ audit: target.value }));
byId("more").addEventListener("click", () => {
  shownRows += PAGE;
  showRows();
});
byId("audit").addEventListener("mouseover", ({ target }) => {
  const key = target.closest("[data-key]")?.dataset.key;
  for (const element of byId("audit").querySelectorAll(".lit")) element.classList.remove("lit");
  for (const element of key ? byId("audit").querySelectorAll(`[data-key="${CSS.escape(key)}"]`) : []) element.classList.add("lit");
});
