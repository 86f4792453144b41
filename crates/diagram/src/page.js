// The script of the HTML page, where it follows viewer.js in one module.
/* global Viewer */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const svg = main.innerHTML;
new Viewer(main, {
  onSelect(id) {
    const chosen = document.getElementById(`step-${id}`) ?? document.querySelector("section");
    for (const section of document.querySelectorAll("section")) {
      section.hidden = section !== chosen;
    }
  },
}).show(svg);
