// Questions as marks: on the map of the graph, and between four kinds of failure.
import { shorten, svg } from "./dom.js";
import { badness, MEASURES, outcomeOf } from "./measures.js";

const [WIDTH, HEIGHT, MARGIN] = [560, 340, 22];
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MOST_STEPS = 150;
const CORNERS = { retrieval_failure: [-1, -1], generation_anomaly: [1, -1], standard_anomaly: [-1, 1], prompt_fragility: [1, 1] };

/** Wrong answers differ in shape as well as colour. */
export function mark(outcome, x, y, radius) {
  const diamond = `M${x} ${y - radius * 1.25}l${radius * 1.25} ${radius * 1.25} ${-radius * 1.25} ${radius * 1.25} ${-radius * 1.25} ${-radius * 1.25}z`;
  const shape = ["wrong", "failed"].includes(outcome) ? svg("path", { d: diamond }) : svg("circle", { cx: x, cy: y, r: radius });
  shape.setAttribute("class", `dot dot-${outcome}`);
  shape.setAttribute("stroke-width", radius / 5);
  return shape;
}

// Questions that would hide each other step aside along a spiral, so that each can be picked.
function spread(placed) {
  const radius = Math.min(Math.max(70 / Math.sqrt(placed.length), 0.8), 6.5);
  const gap = 2.3 * radius;
  const cellOf = (x, y, across = 0, down = 0) => `${Math.floor(x / gap) + across},${Math.floor(y / gap) + down}`;
  const [taken, stepsFrom] = [new Map(), new Map()];
  const near = (x, y) => [-1, 0, 1].flatMap((across) => [-1, 0, 1].flatMap((down) => taken.get(cellOf(x, y, across, down)) ?? []));
  const within = (at, size) => Math.min(Math.max(at, 0), size);
  return placed.map(({ row, ...home }) => {
    let [x, y, step] = [0, 0, stepsFrom.get(cellOf(home.x, home.y)) ?? 0];
    const lastStep = step + MOST_STEPS;
    do {
      const [reach, angle] = [0.5 * radius * Math.sqrt(step), GOLDEN_ANGLE * step++];
      [x, y] = [within(home.x + reach * Math.cos(angle), WIDTH), within(home.y + reach * Math.sin(angle), HEIGHT)];
    } while (step < lastStep && near(x, y).some((other) => Math.hypot(other.x - x, other.y - y) < gap));
    stepsFrom.set(cellOf(home.x, home.y), step);
    const spot = { row, x, y, radius };
    taken.set(cellOf(x, y), [...(taken.get(cellOf(x, y)) ?? []), spot]);
    return spot;
  });
}

function marks(spots, linkOf) {
  return spots.map(({ row, x, y, radius }) => {
    const dot = mark(outcomeOf(row), x, y, radius);
    const title = svg("title", {}, [shorten(row.question, 200), row.main_claim && shorten(row.main_claim, 100)].filter(Boolean).join("\n"));
    // The table holds the same links for the keyboard.
    return svg("a", { ...linkOf(row), tabindex: -1, "data-key": row.key }, title, dot);
  });
}

export function drawMap(picture, map, rows, linkOf) {
  const at = ([x, y]) => ({ x: MARGIN + x * (WIDTH - 2 * MARGIN), y: MARGIN + y * (HEIGHT - 2 * MARGIN) });
  const circle = (fact, r, ...children) => svg("circle", { cx: at(fact).x, cy: at(fact).y, r }, ...children);
  const spots = spread(rows.flatMap((row, index) => (map.questions[index] ? [{ row, ...at(map.questions[index]) }] : [])));
  const occupied = [...spots];
  const label = (region) => {
    const half = 3 * region[2].length + 6;
    const x = Math.min(Math.max(at(region).x, half), WIDTH - half);
    const isClear = (y) => occupied.every((other) => Math.abs(other.x - x) > half + (other.half ?? 0) || Math.abs(other.y - y) > 13);
    const y = [0, -14, 14, -28, 28].map((shift) => at(region).y + shift).find(isClear) ?? at(region).y;
    occupied.push({ x, y, half });
    return svg("text", { class: "region", x, y: y + 4 }, region[2]);
  };
  picture.replaceChildren(
    svg("filter", { id: "haze", x: "-20%", y: "-20%", width: "140%", height: "140%" }, svg("feGaussianBlur", { stdDeviation: 9 })),
    svg("g", { class: "density", filter: "url(#haze)", "fill-opacity": Math.min(14 / map.facts.length, 0.1) }, ...map.facts.map((fact) => circle(fact, 20))),
    svg("g", { class: "specks" }, ...map.facts.map((fact) => circle(fact, 1.7, svg("title", {}, fact[2])))),
    ...map.regions.map(label),
    ...marks(spots, linkOf),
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
  if (!placed.length) frame.push(svg("text", { class: "region", x: WIDTH / 2, y: HEIGHT / 2 + 4 }, "Run the questions to place them."));
  picture.replaceChildren(...frame, ...marks(spread(placed), linkOf));
}
