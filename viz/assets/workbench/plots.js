// Questions as marks: on the map of the graph, and between four kinds of failure.
import { shorten, svg } from "./dom.js";
import { badness, MEASURES, outcomeOf } from "./measures.js";

const [WIDTH, HEIGHT, MARGIN] = [560, 340, 22];
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const CORNERS = { retrieval_failure: [-1, -1], generation_anomaly: [1, -1], standard_anomaly: [-1, 1], prompt_fragility: [1, 1] };

/** Wrong answers differ in shape as well as colour. */
export function mark(outcome, x, y, radius) {
  const diamond = `M${x} ${y - radius * 1.25}l${radius * 1.25} ${radius * 1.25} ${-radius * 1.25} ${radius * 1.25} ${-radius * 1.25} ${-radius * 1.25}z`;
  const shape = ["wrong", "failed"].includes(outcome) ? svg("path", { d: diamond }) : svg("circle", { cx: x, cy: y, r: radius });
  shape.setAttribute("class", `dot dot-${outcome}`);
  return shape;
}

// Questions that fall in one cell are spread in a spiral, so that each can be picked.
function marks(placed, linkOf) {
  const radius = Math.min(Math.max(45 / Math.sqrt(placed.length), 1.2), 6.5);
  const crowds = new Map();
  return placed.map(({ row, x, y }) => {
    const cell = `${Math.round(x / radius / 3)},${Math.round(y / radius / 3)}`;
    const crowd = crowds.get(cell) ?? { x, y, count: 0 };
    crowds.set(cell, crowd);
    const [reach, angle] = [crowd.count && radius * 1.45 * Math.sqrt(crowd.count + 1.2), GOLDEN_ANGLE * crowd.count++];
    const within = (at, size) => Math.min(Math.max(at, radius), size - radius);
    const dot = mark(outcomeOf(row), within(crowd.x + reach * Math.cos(angle), WIDTH), within(crowd.y + reach * Math.sin(angle), HEIGHT), radius);
    const title = svg("title", {}, [shorten(row.question, 200), row.answer && shorten(row.answer, 100)].filter(Boolean).join("\n"));
    // The table holds the same links for the keyboard.
    return svg("a", { ...linkOf(row), tabindex: -1, "data-key": row.key }, title, dot);
  });
}

export function drawMap(picture, map, rows, linkOf) {
  const at = ([x, y]) => ({ x: MARGIN + x * (WIDTH - 2 * MARGIN), y: MARGIN + y * (HEIGHT - 2 * MARGIN) });
  const circle = (fact, r, ...children) => svg("circle", { cx: at(fact).x, cy: at(fact).y, r }, ...children);
  const label = (region) => svg("text", { class: "region", x: Math.min(Math.max(at(region).x, 70), WIDTH - 70), y: at(region).y }, region[2]);
  picture.replaceChildren(
    svg("filter", { id: "haze", x: "-20%", y: "-20%", width: "140%", height: "140%" }, svg("feGaussianBlur", { stdDeviation: 9 })),
    svg("g", { class: "density", filter: "url(#haze)", "fill-opacity": Math.min(14 / map.facts.length, 0.1) }, ...map.facts.map((fact) => circle(fact, 20))),
    svg("g", { class: "specks" }, ...map.facts.map((fact) => circle(fact, 1.7, svg("title", {}, fact[2])))),
    ...map.regions.map(label),
    ...marks(rows.flatMap((row, index) => (map.questions[index] ? [{ row, ...at(map.questions[index]) }] : [])), linkOf),
  );
}

export function drawCorners(picture, rows, linkOf) {
  const at = ([x, y]) => ({ x: WIDTH / 2 + x * (WIDTH / 2 - 70), y: HEIGHT / 2 + y * (HEIGHT / 2 - 56) });
  const frame = Object.entries(CORNERS).flatMap(([measure, corner]) => {
    const { x, y } = at(corner);
    return [
      svg("line", { class: "spoke", x1: WIDTH / 2, y1: HEIGHT / 2, x2: x, y2: y }),
      svg("circle", { class: "corner", cx: x, cy: y, r: 26 }),
      svg("text", { class: "corner-name", x, y: y + corner[1] * 42 + 4 }, MEASURES[measure]),
    ];
  });
  const placed = rows.filter((row) => row.answer !== null).map((row) => {
    const pulls = Object.entries(CORNERS).map(([measure, corner]) => [badness(row, measure) ?? 0, corner]);
    const total = Math.max(pulls.reduce((sum, [pull]) => sum + pull, 0), 1);
    return { row, ...at([0, 1].map((axis) => pulls.reduce((sum, [pull, corner]) => sum + pull * corner[axis], 0) / total)) };
  });
  picture.replaceChildren(...frame, ...marks(placed, linkOf));
}
