// Ties together everything that stands for facts. An element takes part by having
// data-facts="1,4", and may say what it is with data-kind, data-id and data-label.
(() => {
  "use strict";

  const factsOf = (element) => element.dataset.facts.split(",").filter(Boolean).map(Number);

  function itemOf(element) {
    if (!element) return null;
    const facts = factsOf(element);
    const { kind = facts.length === 1 ? "edge" : "facts", id = null, label = null } = element.dataset;
    return { kind, id, label, facts };
  }

  // A single fact is marked wherever it appears; a group only where it is the same group.
  function mark(root, name, item) {
    for (const element of root.querySelectorAll("[data-facts]")) {
      const { kind, id, facts } = itemOf(element);
      const same = () => kind === item.kind && id === item.id && `${facts}` === `${item.facts}`;
      const part = () => kind === "edge" && item.facts.includes(facts[0]);
      const node = () => kind === "node" && item.kind === "node" && id === item.id;
      element.classList.toggle(name, Boolean(item) && (same() || part() || node()));
    }
  }

  function inspect(panel, item) {
    const cards = [...panel.querySelectorAll("[data-card]")];
    for (const card of cards) card.hidden = !item?.facts.includes(Number(card.dataset.card));
    panel.hidden = cards.every((card) => card.hidden);
    panel.querySelector("[data-title]").textContent = (item?.kind !== "edge" && item?.label) || "Sources";
    panel.scrollTop = 0;
  }

  // The claim's card takes the place of the list of claims, and the graph says whose facts are lit.
  function showClaim(root, item) {
    const panel = root.querySelector("[data-claim-panel]");
    if (!panel) return;
    const cards = [...panel.querySelectorAll("[data-claim-card]")];
    for (const card of cards) card.hidden = card.dataset.claimCard !== item?.id;
    panel.hidden = !item;
    panel.scrollTop = 0;
    panel.querySelector("[data-locate]").hidden = !item?.facts.length;
    const lit = root.querySelector("[data-lit]");
    if (!lit) return;
    lit.hidden = !item?.facts.length;
    lit.firstElementChild.textContent = cards[item?.id]?.querySelector("[data-statement]").textContent ?? "";
  }

  /** Returns {pick(item), hover(item)}. `show(facts, picked)` is told what to light elsewhere. */
  function watchSelection(root, { signal, show, onSelect, inspector }) {
    const panel = inspector ? root.querySelector("[data-inspector]") : null;
    const listen = (target, type, handler) => target.addEventListener(type, handler, { signal });
    const under = (event) => event.target.closest("[data-facts]");
    let picked = null;
    let hovered = "null";
    let opener = null;
    let pressed = null;
    let claim = null; // Stays open behind a fact that was picked in its card.
    const claimPanel = root.querySelector("[data-claim-panel]");

    function hover(item) {
      if (JSON.stringify(item) === hovered) return;
      hovered = JSON.stringify(item);
      mark(root, "lit", item);
      show((item?.facts.length ? item : picked)?.facts ?? [], false);
    }

    function pick(item, inCard = false) {
      picked = item;
      if (!inCard) showClaim(root, (claim = item?.kind === "claim" ? item : null));
      mark(root, "picked", item);
      show(item?.facts ?? [], true);
      if (panel) inspect(panel, item === claim ? null : item);
      onSelect(item);
    }

    function showInAnswer() {
      root.querySelector(`.answer [data-id="${claim?.id}"]`)?.scrollIntoView({ block: "nearest" });
    }

    // Where the claim's card floats over the page, it would cover the facts that it lights.
    function showOnGraph() {
      claimPanel.hidden = getComputedStyle(claimPanel).position === "fixed";
      root.querySelector("[data-graph]")?.scrollIntoView();
    }

    function close() {
      const inside = [panel, claimPanel].some((open) => open?.contains(document.activeElement));
      const back = picked === claim ? null : claim;
      pick(back);
      if (inside) (back ? claimPanel : opener)?.focus({ preventScroll: true });
    }

    for (const element of root.querySelectorAll("[data-facts]:not(button, a, [tabindex], :has(button, a))")) {
      element.tabIndex = 0;
      if (!element.matches("tr, li")) element.setAttribute("role", "button");
    }
    listen(root, "pointerdown", (event) => (pressed = event));
    listen(root, "click", (event) => {
      const dragged = event.detail > 0 && pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > 4;
      if (dragged && !getSelection().isCollapsed) return; // The reader is selecting words.
      if (event.target.closest("[data-close]")) close();
      if (event.target.closest("[data-locate]")) showOnGraph();
      if (event.target.closest("[data-back]")) {
        showClaim(root, claim);
        showInAnswer();
      }
      if (!under(event)) return;
      const inCard = Boolean(claimPanel?.contains(event.target));
      if (!inCard) opener = document.activeElement;
      const fromList = event.target.closest(".claim-list");
      pick(itemOf(under(event)), inCard);
      if (fromList) showInAnswer();
      if (picked && picked === claim) claimPanel?.scrollIntoView({ block: "nearest" });
      // A click with no pointer came from the keyboard, whose user needs to reach the panel.
      if (event.detail === 0) (picked && picked === claim ? claimPanel : panel)?.focus({ preventScroll: true });
    });
    listen(root, "keydown", (event) => {
      if (!["Enter", " "].includes(event.key) || !event.target.matches("[data-facts]:not(button, a)")) return;
      event.preventDefault();
      event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    });
    listen(document, "keydown", (event) => event.key === "Escape" && picked && close());
    for (const type of ["mouseover", "focusin"]) listen(root, type, (event) => hover(itemOf(under(event))));
    for (const type of ["mouseleave", "focusout"]) listen(root, type, () => hover(null));
    return { pick, hover };
  }

  window.KGExplain = { ...window.KGExplain, watchSelection };
})();
