// Marking a claim's verdict right or wrong, for the labels file.
import { html, reporting } from "./dom.js";
import { recall, remember } from "./place.js";
import { call } from "./server.js";

const SUPPORTED = ["grounded", "supported", "memory"];

/** Add the question to each claim's card. An undetermined claim has no verdict to agree with. */
export function offerLabels(root, view) {
  for (const card of root.querySelectorAll("[data-claim-details]")) {
    const claim = Number(card.dataset.claimDetails);
    const verdict = view.verdicts[claim];
    const name = `label:${view.origin}:${view.question}:${card.querySelector("[data-statement]").textContent}`;
    const saved = html("span", { class: "muted", role: "status" });
    const choices = verdict === "undetermined" ? [["Yes", true], ["No", false]] : [["Right", SUPPORTED.includes(verdict)], ["Wrong", !SUPPORTED.includes(verdict)]];
    const show = ({ label, file } = {}) => {
      buttons.forEach((button, at) => button.setAttribute("aria-pressed", choices[at][1] === label));
      saved.textContent = file ? `Saved in ${file}.` : "";
    };
    const buttons = choices.map(([words, label]) => {
      const click = reporting(async () => {
        remember(name, { label, ...(await call(`api/explanations/${view.id}/labels`, { claim, label })) });
        show(recall(name));
      });
      return html("button", { type: "button", class: "button", click }, words);
    });
    const question = verdict === "undetermined" ? "Does the evidence support it?" : "Is this verdict right?";
    card.append(html("div", { class: "labelling", role: "group", "aria-label": question }, html("span", {}, question), ...buttons, saved));
    show(recall(name, {}));
  }
}
