// Sorting for tables of class "sortable", and tabs for elements with data-tabs.
(() => {
  "use strict";

  function sortKey(cell) {
    const { sort } = cell.dataset;
    if (sort === undefined) return cell.textContent.trim();
    return sort === "" ? null : Number(sort);
  }

  function sortBy(heading) {
    const body = heading.closest("table").tBodies[0];
    const was = heading.getAttribute("aria-sort");
    const descending = was ? was === "ascending" : heading.hasAttribute("data-largest-first");
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const rows = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
    const collator = new Intl.Collator(undefined, { numeric: true });
    rows.sort(([a], [b]) => {
      if (a === null || b === null) return (a === null) - (b === null); // Unknown always comes last.
      const order = typeof a === "number" ? a - b : collator.compare(a, b);
      return descending ? -order : order;
    });
    body.replaceChildren(...rows.map(([, row]) => row));
  }

  function showTab(button) {
    const tabs = button.closest("[data-tabs]");
    for (const other of tabs.querySelectorAll("[data-tab]")) other.setAttribute("aria-pressed", other === button);
    for (const panel of tabs.querySelectorAll("[data-panel]")) panel.hidden = panel.dataset.panel !== button.dataset.tab;
  }

  function watchTables(root, signal) {
    const onClick = ({ target }) => {
      const heading = target.closest("table.sortable thead th:has(button)");
      if (heading) sortBy(heading);
      const tab = target.closest("[data-tab]");
      if (tab) showTab(tab);
    };
    root.addEventListener("click", onClick, { signal });
  }

  window.KGExplain = { ...window.KGExplain, watchTables };
})();
