// Reading an audit's rows: their outcomes, and how bad each of the six measures is.
export const MEASURES = Object.fromEntries([...document.querySelectorAll("[data-measure]")].map((name) => [name.dataset.measure, name.textContent]));
export const STAGES = Object.fromEntries([...document.querySelectorAll("#stages option")].map((option) => [option.value, option.textContent]));
export const OUTCOMES = { right: "right", flagged: "right for a wrong reason", wrong: "wrong", unjudged: "with no gold answer", failed: "could not be run", pending: "not run yet" };
const HIGHER_IS_BETTER = new Set(["token_f1", "topic_relevance"]);

export function outcomeOf(row) {
  if (row.answer === null) return row.error ? "failed" : "pending";
  return row.correct === null ? "unjudged" : !row.correct ? "wrong" : row.flag ? "flagged" : "right";
}

/** From 0 to 1, or null where the measure is not known. */
export function badness(row, measure) {
  if (row[measure] === null) return null;
  if (measure === "token_f1" && row.correct) return 0; // A right answer in prose shares few words with its gold.
  return Math.min(Math.max(HIGHER_IS_BETTER.has(measure) ? 1 - row[measure] : row[measure], 0), 1);
}

/** The weighted mean over the measures that are known, or null. */
export function trouble(row, weights) {
  const known = Object.keys(MEASURES).filter((measure) => row[measure] !== null);
  const sum = (term) => known.reduce((total, measure) => total + weights[measure] * term(measure), 0);
  return sum(() => 1) ? sum((measure) => badness(row, measure)) / sum(() => 1) : null;
}

export function matches(row, { search, show }) {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const text = plain([row.id, row.question, row.answer, row.gold_answers, row.verdict].join(" "));
  if (!plain(search).split(/\s+/).every((word) => text.includes(word))) return false;
  if (show in MEASURES) return badness(row, show) >= 0.5;
  return !show || row.stage === show || row.verdict === show || outcomeOf(row) === show || (show === "right" && row.correct === true);
}
