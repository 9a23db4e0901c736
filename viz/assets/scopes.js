// A crowded graph opens on the facts that the answer rests on. A switch draws all of them.
(() => {
  "use strict";
  const factsIn = (drawing) => new Set(drawing.edges.map((edge) => edge.fact));

  /** As `drawGraph`, for `graph` and, if there is one, the `whole` that it is part of. */
  function drawScopes(figure, { graph, whole }, handlers) {
    if (!whole) return KGExplain.drawGraph(figure, graph, handlers);
    const [few, all] = [graph, whole].map(factsIn);
    const scopes = new Map([
      [graph, `Key facts (${few.size})`],
      [whole, `All facts (${all.size})`],
    ]);
    const buttons = new Map();
    const modes = () => [...figure.querySelectorAll("[data-modes] button")];
    let [drawn, shown, lit, struck] = [null, null, [], []];

    function draw(scope) {
      if (scope === shown) return;
      const mode = drawn ? modes().findIndex((button) => button.ariaPressed === "true") : 0;
      drawn?.destroy();
      drawn = KGExplain.drawGraph(figure, (shown = scope), handlers);
      if (mode) modes()[mode].click();
      drawn.highlight(lit);
      if (struck.length) drawn.strike(struck);
      drawn.reveal(lit);
      for (const [other, button] of buttons) button.ariaPressed = other === scope;
    }

    for (const [scope, textContent] of scopes) {
      const properties = { type: "button", textContent, onclick: () => draw(scope) };
      buttons.set(scope, Object.assign(document.createElement("button"), properties));
    }
    const holder = figure.querySelector("[data-scopes]");
    holder.replaceChildren(...buttons.values());
    holder.hidden = false;
    draw(graph);
    return {
      get network() {
        return drawn.network;
      },
      highlight: (facts) => drawn.highlight((lit = facts)),
      strike: (facts) => drawn.strike((struck = facts)),
      reveal(facts) {
        if (facts.length && !facts.some((fact) => few.has(fact))) draw(whole);
        drawn.reveal(facts);
      },
      destroy: () => drawn.destroy(),
    };
  }

  window.KGExplain = { ...window.KGExplain, drawScopes };
})();
