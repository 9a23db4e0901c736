// Brings server-rendered markup to life. A page mounts itself; an application calls `mount`.
(() => {
  "use strict";
  const views = new WeakMap();

  /**
   * Wire up the graph, tables and data-facts elements inside `root`, replacing any earlier mount.
   *
   * `data.graph` is drawn in the first graph figure, with `data.whole` a click away. `onSelect` gets
   * {kind, id, label, facts}, or
   * null when the selection is cleared; so does a bubbling "kg-select" event, as its detail. `kind`
   * is "edge", "node", "path", "claim" or any other data-kind. `inspector: false` keeps the sources shut.
   * Returns {graph, select(item), destroy()}, which `viewOf(root)` also gives.
   */
  function mount(root, data, { onSelect = () => {}, inspector = true } = {}) {
    views.get(root)?.destroy();
    const stop = new AbortController();
    const figure = root.querySelector("[data-graph]");
    let graph = null;
    const selection = KGExplain.watchSelection(root, {
      signal: stop.signal,
      inspector,
      show(facts, picked) {
        graph?.highlight(facts);
        if (picked) graph?.reveal(facts);
      },
      onSelect(item) {
        onSelect(item);
        root.dispatchEvent(new CustomEvent("kg-select", { detail: item, bubbles: true }));
      },
    });
    if (figure && data.graph) {
      graph = KGExplain.drawScopes(figure, data, { onPick: selection.pick, onHover: selection.hover });
    }
    KGExplain.watchTables(root, stop.signal);
    const view = {
      graph,
      select: selection.pick,
      destroy() {
        if (stop.signal.aborted) return;
        stop.abort();
        graph?.destroy();
        views.delete(root);
      },
    };
    views.set(root, view);
    return view;
  }

  /** Show in `root` an explanation that was compressed, and written in base 64. */
  async function unpack(packed, root) {
    const bytes = Uint8Array.from(atob(packed), (byte) => byte.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    const { markup, data } = await new Response(stream).json();
    root.innerHTML = markup; // Escaped by the template that rendered it.
    mount(root, data);
  }

  window.KGExplain = { ...window.KGExplain, mount, unpack, viewOf: (root) => views.get(root) };
  for (const data of document.querySelectorAll("script[data-mount]")) {
    mount(data.parentElement, JSON.parse(data.textContent));
  }
  for (const script of document.querySelectorAll("script[data-packed]")) unpack(script.textContent, document.getElementById(script.dataset.packed));
})();
