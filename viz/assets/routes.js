// Leads each edge along its lane. vis-network bends an edge once, from centre to centre, so
// this replaces methods of its curve; pyvis fixes the version that they belong to.
(() => {
  "use strict";
  const STEPS = 24;

  function curve(a, b, c, d) {
    return Array.from({ length: STEPS + 1 }, (_, step) => {
      const t = (1 - Math.cos((Math.PI * step) / STEPS)) / 2; // Closer together at the bends.
      const s = 1 - t;
      const mix = (k) => s ** 3 * a[k] + 3 * s * s * t * b[k] + 3 * s * t * t * c[k] + t ** 3 * d[k];
      return { x: mix("x"), y: mix("y") };
    });
  }

  // From a node's centre, out of the side that faces the lane, to one end of the lane.
  function leg(node, middle, end) {
    const side = Math.sign(middle.x - node.x) || 1;
    const port = { x: node.x + side * ((node.shape.width ?? 0) / 2 + 2), y: node.y };
    const turnsBack = Math.sign(end.x - middle.x) === side;
    const reach = turnsBack ? 40 : Math.abs(end.x - port.x) / 2;
    const leaving = { x: port.x + side * reach, y: port.y };
    const arriving = { x: end.x + (turnsBack ? side : -side) * reach, y: end.y };
    return [{ x: node.x, y: node.y }, ...curve(port, leaving, arriving, end)];
  }

  // The lane's middle is the middle point, which is where vis-network puts the label.
  function route(edge, [x, y, width, nearId]) {
    const forward = edge.from.id === nearId;
    const [near, far] = forward ? [edge.from, edge.to] : [edge.to, edge.from];
    const half = ((Math.sign(x - near.x) || 1) * width) / 2;
    const middle = { x, y };
    const points = [
      ...leg(near, middle, { x: x - half, y }),
      middle,
      ...leg(far, middle, { x: x + half, y }).reverse(),
    ];
    return forward ? points : points.reverse();
  }

  // A loop is an arch on top of its node. Its own circle would swallow a small node.
  function arch({ from: node, options }) {
    const roof = node.y - (node.shape.height ?? 0) / 2;
    const y = roof - options.selfReference.size;
    const half = Math.max((node.shape.width ?? 0) / 2 - 26 + options.selfReference.size / 3, 14);
    const post = (side) => {
      const [x, inner] = [node.x + side * (half + 8), node.x + side * (half - 4)];
      return curve({ x, y: roof }, { x, y }, { x, y }, { x: inner, y });
    };
    return [...post(-1), { x: node.x, y }, ...post(1).reverse()];
  }

  function trace(context, points) {
    context.beginPath();
    for (const point of points) context.lineTo(point.x, point.y);
    context.stroke();
  }

  function followLane(edge, lane) {
    const shape = edge.edgeType;
    let known = {};
    const points = () => {
      const key = [edge.from, edge.to].map(({ x, y, shape }) => [x, y, shape.width, shape.height]).join();
      if (key !== known.key) known = { key, points: lane ? route(edge, lane) : arch(edge) };
      return known.points;
    };
    shape.getPoint = (share) => {
      const all = points();
      const at = Math.min(Math.max(share, 0), 1) * (all.length - 1);
      const index = Math.min(Math.floor(at), all.length - 2);
      const mix = (k) => all[index][k] + (at - index) * (all[index + 1][k] - all[index][k]);
      return { x: mix("x"), y: mix("y") };
    };
    shape._line = shape._circle = (context) => trace(context, points());
    shape.getDistanceToEdge = (_x1, _y1, _x2, _y2, x, y) => {
      const all = points();
      const gaps = all.slice(1).map((to, i) => shape._getDistanceToLine(all[i].x, all[i].y, to.x, to.y, x, y));
      return Math.min(...gaps.filter(Number.isFinite));
    };
    // The arrowhead ends the lane. At the node, where edges meet, nobody could tell whose it is.
    shape.getArrowData = (_context, _position, _via, _selected, _hover, { width }) => {
      const all = points();
      const middle = (all.length - 1) / 2;
      const side = Math.sign(all[middle + 1].x - all[middle].x);
      const point = { x: all[middle + 1].x + side * width, y: all[middle].y };
      return { point, core: point, angle: side > 0 ? 0 : Math.PI, length: 8 + 2 * width, type: "triangle" };
    };
    return (context) => trace(context, points());
  }

  window.KGExplain = { ...window.KGExplain, followLane };
})();
