// The script of the HTML page. The page can load nothing, so it hands the viewer over itself.

/** @param {typeof import("./viewer.js").Viewer} Viewer */
export function startPage(Viewer) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const svg = main.innerHTML;
  const viewer = new Viewer(main, {
    onSelect(id) {
      const chosen = document.getElementById(`step-${id}`) ?? document.querySelector("section");
      for (const section of document.querySelectorAll("section")) {
        section.hidden = section !== chosen;
      }
    },
  });
  viewer.show(svg);
}
