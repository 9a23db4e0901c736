// The way back to an audit's report, and saving a question's page as one file.
(() => {
  "use strict";
  const tools = document.querySelector(".question-tools");
  tools.hidden = false;

  // The report passes on its filters, so that it opens as it was left.
  if (location.hash) tools.querySelector("[data-back-to-audit]").hash = location.hash;

  function save() {
    const parts = {
      title: document.querySelector("title").innerHTML.replace(/ · kg-explain$/, ""),
      main: [
        document.querySelector(".outcome")?.outerHTML ?? "",
        `<div id="view"><noscript>${document.getElementById("opening").innerHTML}</noscript></div>`,
        document.querySelector("[data-packed]").outerHTML,
      ].join("\n"),
    };
    const page = KGExplain.frame.replace(/@@(title|main)@@/g, (_, name) => parts[name]);
    const href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
    Object.assign(document.createElement("a"), { href, download: button.dataset.save }).click();
  }

  const button = tools.querySelector("[data-save]");
  button.addEventListener("click", () => {
    document.head.append(Object.assign(document.createElement("script"), { src: "assets/frame.js", onload: save }));
  });
})();
