// Draws what viz/graph.py describes, in the figure that the `graph` macro renders.
(() => {
  "use strict";
  const MARGIN = 24;
  const SMALLEST_READABLE = 0.8;
  const LARGEST_CANVAS = 8000; // Pixels a side; browsers refuse canvases that are much larger.
  const FAR_AWAY = 50;
  const DASHED = new Set(["purple", "red"]);
  const NODE_KEYS = { question: "in the question", answer: "in the answer", text: "text" };
  const OPTIONS = {
    physics: false,
    autoResize: false,
    layout: { improvedLayout: false, randomSeed: 0 },
    interaction: { dragView: false, zoomView: false, selectConnectedEdges: false },
    nodes: { chosen: false, margin: { top: 6, bottom: 6, left: 8, right: 8 } },
    edges: { chosen: false, smooth: { type: "continuous" }, arrows: { to: { scaleFactor: 0.5 } } },
  };

  function palette(element) {
    const style = getComputedStyle(element);
    return (name) => style.getPropertyValue(`--${name}`).trim();
  }

  function mix(colour, ground, share) {
    const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
    const blend = (at) => Math.round(share * channel(colour, at) + (1 - share) * channel(ground, at));
    return `rgb(${[1, 3, 5].map(blend)})`;
  }

  function edgeLook(edge, mode, state, colour) {
    const struck = state === "struck";
    const [tone, weight] = struck ? ["red", 0] : (edge.marks[mode] ?? ["grey", 0]);
    const fade = (name) => mix(colour(name), colour("card"), state === "dim" ? 0.45 : 1);
    const quiet = tone === "grey" && state !== "lit";
    return {
      id: edge.id,
      label: struck ? ` × ${edge.label} ` : ` ${edge.label} `,
      width: 1.2 + 4 * weight + (state === "lit" ? 1 : 0),
      dashes: DASHED.has(tone) && [6, 4],
      color: fade(tone === "grey" && state === "lit" ? "ink" : tone),
      font: {
        size: 12,
        face: colour("font"),
        color: fade(struck ? "red" : quiet ? "muted" : "ink"),
        background: colour(edge.glows ? "glow" : "card"),
        strokeWidth: 0,
      },
    };
  }

  function nodeLook(node, mode, state, colour) {
    const [tone, weight] = node.marks[mode] ?? ["grey", 0];
    const fade = (name) => mix(colour(name), colour("card"), state === "dim" ? 0.55 : 1);
    const solid = node.kind === "answer";
    const outlined = solid || node.kind === "question";
    const marked = tone !== "grey";
    const tint = marked ? mix(colour(tone), colour("card"), 0.08 + 0.32 * weight) : colour("card");
    return {
      id: node.id,
      borderWidth: outlined ? 2 : 1,
      shapeProperties: { borderRadius: 6, borderDashes: node.kind === "text" && [3, 3] },
      color: {
        background: solid ? fade("ink") : tint,
        border: fade(outlined || state === "lit" ? "ink" : tone),
      },
      font: { size: 13, face: colour("font"), color: solid ? colour("card") : fade("ink") },
    };
  }

  // An edge to a node many rows away is hard to follow, so the node's name is repeated beside it.
  function drawSignposts(context, graph, colour) {
    context.save();
    Object.assign(context, { font: `italic 12px ${colour("font")}`, fillStyle: colour("muted") });
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    for (const { lane, from, to } of graph.edges.filter((edge) => edge.lane)) {
      const [x, y, , near] = lane;
      const far = graph.nodes[from === near ? to : from];
      if (far.x < x || Math.abs(far.y - y) < FAR_AWAY) continue;
      const name = far.label.replace(/\n.*/s, "…");
      context.fillText(`${far.y < y ? "↑" : "↓"} ${name}`, far.x, y, far.widthConstraint.minimum + 16);
    }
    context.restore();
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function swatch(tone, weight) {
    const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
    const [svg, line] = [make("svg"), make("line")];
    svg.setAttribute("class", `swatch tone-${tone}`);
    const shape = { x2: "100%", y1: "50%", y2: "50%", "stroke-width": 1.2 + 4 * weight };
    for (const [name, value] of Object.entries(shape)) line.setAttribute(name, value);
    svg.append(line);
    return svg;
  }

  function showLegend(figure, graph, mode) {
    const { caption = "", legend = [] } = graph.modes[mode] ?? {};
    const key = (kind, text) => element("li", {}, element("span", { className: `key key-${kind}` }), text);
    const kinds = Object.keys(NODE_KEYS).filter((kind) => graph.nodes.some((node) => node.kind === kind));
    figure.querySelector("[data-caption]").textContent = caption;
    figure.querySelector("[data-legend]").replaceChildren(
      ...legend.map(([tone, weight, text]) => element("li", {}, swatch(tone, weight), text)),
      ...(graph.edges.some((edge) => edge.glows) ? [key("glow", figure.dataset.glow)] : []),
      ...kinds.map((kind) => key(kind, NODE_KEYS[kind])),
    );
  }

  // The canvas is as large as the drawing and scrolls in its window, so that the wheel, touch
  // and the arrow keys all work as they do on the rest of the page.
  function viewport(figure, graph, network) {
    const frame = figure.querySelector(".graph-window");
    const [width, height] = [graph.width + 2 * MARGIN, graph.height + 2 * MARGIN];
    let scale = 1;
    let chosen = null;
    function resize() {
      const fitted = Math.max(Math.min(frame.clientWidth / width, 1.1), SMALLEST_READABLE);
      scale = Math.min(chosen ?? fitted, LARGEST_CANVAS / Math.max(width, height));
      const size = { width: `${Math.floor(width * scale)}px`, height: `${Math.floor(height * scale)}px` };
      Object.assign(frame.firstElementChild.style, size);
      network.setSize(size.width, size.height);
      network.moveTo({ position: { x: graph.width / 2, y: graph.height / 2 }, scale });
      const allShown = !figure.classList.contains("expanded") && frame.scrollHeight <= frame.clientHeight;
      figure.querySelector("[data-expand]").hidden = allShown;
    }
    function expand(open = !figure.classList.contains("expanded")) {
      figure.classList.toggle("expanded", open);
      figure.querySelector("[data-expand]").textContent = open ? "Show less" : "Show the whole graph";
      resize();
    }
    function zoom(how) {
      if (how === "fit") expand(false);
      const tallest = parseFloat(getComputedStyle(frame).maxHeight);
      const whole = Math.min(frame.clientWidth / width, tallest / height, 1.1);
      chosen = how === "fit" ? whole : Math.min(Math.max(scale * (how === "in" ? 1.25 : 0.8), 0.1), 2.5);
      resize();
    }
    function reveal(point, halfWidth = 0) {
      const { x, y } = network.canvasToDOM(point);
      const outside = (at, from, size, margin = MARGIN) => at < from + margin || at > from + size - margin;
      if (outside(y, frame.scrollTop, frame.clientHeight)) frame.scrollTop = y - frame.clientHeight / 2;
      if (outside(x, frame.scrollLeft, frame.clientWidth, MARGIN + halfWidth * scale)) frame.scrollLeft = x - frame.clientWidth / 2;
    }
    return { resize, expand, zoom, reveal };
  }

  /**
   * Draw `graph` in `figure`. `onPick` and `onHover` get {kind, id, label, facts} or null.
   * Returns {network, highlight(facts), strike(facts), reveal(facts), destroy()}.
   */
  function drawGraph(figure, graph, { onPick = () => {}, onHover = () => {} } = {}) {
    const holder = figure.querySelector(".graph-canvas");
    const nodes = new vis.DataSet(graph.nodes);
    const edges = new vis.DataSet(
      graph.edges.toReversed().map((edge) => ({
        ...edge,
        arrows: { to: { enabled: true } },
        selfReference: { size: 18 * edge.loop - 2, angle: Math.PI / 2 },
      })),
    );
    const network = new vis.Network(holder, { nodes, edges }, OPTIONS);
    const view = viewport(figure, graph, network);
    const stop = new AbortController();
    const listen = (target, type, handler) => target.addEventListener(type, handler, { signal: stop.signal });
    let mode = 0;
    let lit = new Set();
    let struck = new Set();

    function paint() {
      const colour = palette(figure);
      const state = (on) => (on ? "lit" : lit.size ? "dim" : "plain");
      const ends = new Set(graph.edges.filter((edge) => lit.has(edge.fact)).flatMap((edge) => [edge.from, edge.to]));
      nodes.update(graph.nodes.map((node) => nodeLook(node, mode, state(ends.has(node.id)), colour)));
      const stateOf = (edge) => (struck.has(edge.fact) ? "struck" : state(lit.has(edge.fact)));
      edges.update(graph.edges.map((edge) => edgeLook(edge, mode, stateOf(edge), colour)));
    }

    function setMode(index) {
      mode = index;
      buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === mode));
      showLegend(figure, graph, mode);
      paint();
    }

    function itemAt(point) {
      const node = graph.nodes[network.getNodeAt(point)];
      if (node) {
        const touching = graph.edges.filter((edge) => edge.from === node.id || edge.to === node.id);
        const facts = [...new Set(touching.map((edge) => edge.fact))];
        if (node.kind === "text") return { kind: "edge", id: null, label: node.name, facts };
        return { kind: "node", id: node.key, label: node.name, facts };
      }
      const edge = graph.edges[network.getEdgeAt(point)];
      return edge ? { kind: "edge", id: null, label: edge.name, facts: [edge.fact] } : null;
    }

    const buttons = graph.modes.map(({ name }, index) =>
      element("button", { type: "button", onclick: () => setMode(index) }, name),
    );
    figure.querySelector("[data-modes]").replaceChildren(...buttons);
    setMode(0);

    const glowing = [];
    for (const edge of graph.edges) {
      const trace = KGExplain.followLane(network.body.edges[edge.id], edge.lane);
      if (edge.glows) glowing.push(trace);
    }
    network.on("beforeDrawing", (context) => {
      context.save();
      Object.assign(context, { strokeStyle: palette(figure)("glow"), lineWidth: 20, lineJoin: "round" });
      glowing.forEach((trace) => trace(context));
      context.restore();
      drawSignposts(context, graph, palette(figure));
    });
    network.on("click", ({ pointer }) => onPick(itemAt(pointer.DOM)));
    listen(holder, "mousemove", (event) => {
      const item = itemAt({ x: event.offsetX, y: event.offsetY });
      holder.title = item?.label ?? "";
      holder.style.cursor = item ? "pointer" : "";
      onHover(item);
    });
    listen(holder, "mouseleave", () => onHover(null));
    for (const button of figure.querySelectorAll("[data-zoom]")) {
      listen(button, "click", () => view.zoom(button.dataset.zoom));
    }
    listen(figure.querySelector("[data-expand]"), "click", () => {
      view.expand();
      if (!figure.classList.contains("expanded")) figure.scrollIntoView({ block: "nearest" });
    });
    listen(matchMedia("(prefers-color-scheme: dark)"), "change", () => {
      paint();
      network.redraw(); // A dark page turns light to be printed, and no frame is drawn in between.
    });
    holder.querySelector("canvas").style.touchAction = "manipulation";
    holder.firstElementChild.removeAttribute("tabindex");
    let shownWidth = figure.clientWidth;
    const watcher = new ResizeObserver(() => {
      if (figure.clientWidth !== shownWidth) requestAnimationFrame(() => stop.signal.aborted || view.resize());
      shownWidth = figure.clientWidth;
    });
    watcher.observe(figure);
    view.resize();
    const answer = graph.nodes.find((node) => node.kind === "answer");
    if (answer) view.reveal(answer, answer.widthConstraint.minimum / 2);

    return {
      network,
      highlight(facts) {
        if (facts.length === lit.size && facts.every((fact) => lit.has(fact))) return;
        lit = new Set(facts);
        paint();
      },
      strike(facts) {
        struck = new Set(facts);
        paint();
      },
      reveal(facts) {
        const edge = graph.edges.find((edge) => facts.includes(edge.fact));
        if (edge) view.reveal(edge.lane ? { x: edge.lane[0], y: edge.lane[1] } : graph.nodes[edge.from]);
      },
      destroy() {
        stop.abort();
        watcher.disconnect();
        network.destroy();
      },
    };
  }

  window.KGExplain = { ...window.KGExplain, drawGraph };
})();
