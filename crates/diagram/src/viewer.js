// Shows a picture with pan and zoom. The host gives the container a size, and loads picture.css.

/** @typedef {"running" | "asking" | "succeeded" | "failed"} Status */

const MAX_SCALE = 4;
/** Below this, names are hard to read. */
const READABLE_SCALE = 0.7;
const ZOOM_STEP = 1.25;
const PAN_STEP = 60;
/** A press that moves fewer pixels than this is a click. */
const DRAG_THRESHOLD = 4;
const MARGIN = 24;

export class Viewer {
  #container;
  #onSelect;
  #stage = document.createElement("div");
  #size = { width: 1, height: 1 };
  /** Where the picture's corner is in the container, and how large it is drawn. */
  #view = { x: 0, y: 0, scale: 1 };
  /** Until the view is moved, it follows the sizes of the picture and the container. */
  #isMoved = false;
  /** @type {Map<number, Status>} */
  #statuses = new Map();

  /**
   * @param {HTMLElement} container
   * @param {{onSelect?: (id: number) => void}} [options]
   */
  constructor(container, { onSelect } = {}) {
    this.#container = container;
    this.#onSelect = onSelect;
    container.classList.add("wp-viewer");
    container.tabIndex = 0;
    container.replaceChildren(this.#stage, this.#controls());
    this.#stage.addEventListener("pointerdown", (event) => this.#press(event));
    container.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    container.addEventListener("keydown", (event) => this.#key(event));
    container.addEventListener("focusin", ({ target }) => {
      if (target instanceof SVGElement && target.matches(".node:focus-visible")) {
        this.reveal(Number(target.dataset["id"]));
      }
    });
    new ResizeObserver(() => this.#settle()).observe(container);
  }

  /**
   * Replaces the picture, and keeps the view and the statuses.
   * @param {string} svg
   */
  show(svg) {
    // A strict host would refuse the picture's own copy of picture.css.
    this.#stage.innerHTML = svg.replace(/<style>[^<]*<\/style>/, "");
    const { width, height } = this.#stage.querySelector("svg")?.viewBox.baseVal ?? this.#size;
    this.#size = { width, height };
    for (const node of this.#stage.querySelectorAll(".node")) {
      node.setAttribute("tabindex", "0");
      node.setAttribute("role", "button");
    }
    this.#statuses.forEach((status, id) => this.setStatus(id, status));
    this.#settle();
  }

  /**
   * @param {number} id
   * @param {Status | null} status
   */
  setStatus(id, status) {
    if (status) {
      this.#statuses.set(id, status);
      this.#node(id)?.setAttribute("data-status", status);
    } else {
      this.#statuses.delete(id);
      this.#node(id)?.removeAttribute("data-status");
    }
  }

  clearStatuses() {
    this.#statuses.forEach((_, id) => this.setStatus(id, null));
  }

  /**
   * Moves a step to the middle, unless it is in view.
   * @param {number} id
   */
  reveal(id) {
    const box = this.#node(id)?.getBoundingClientRect();
    if (!box) return;
    const room = this.#container.getBoundingClientRect();
    const dx =
      box.left < room.left || box.right > room.right
        ? room.left + room.right - box.left - box.right
        : 0;
    const dy =
      box.top < room.top || box.bottom > room.bottom
        ? room.top + room.bottom - box.top - box.bottom
        : 0;
    if (dx || dy) this.#pan(dx / 2, dy / 2);
  }

  /** Shows the whole picture. */
  fit() {
    this.#isMoved = true;
    this.#centre(this.#fittingScale());
  }

  /** @param {number} id */
  #node(id) {
    return this.#stage.querySelector(`.node[data-id="${id}"]`);
  }

  #fittingScale() {
    const { clientWidth, clientHeight } = this.#container;
    return Math.min(clientWidth / this.#size.width, clientHeight / this.#size.height, 1.2);
  }

  /** The first view is of the whole picture if that can be read, and else of its start. */
  #settle() {
    if (this.#isMoved) return this.#draw();
    const fitting = this.#fittingScale();
    if (fitting >= READABLE_SCALE) return this.#centre(fitting);
    const { clientWidth, clientHeight } = this.#container;
    const scale = Math.max(READABLE_SCALE, Math.min(1, clientWidth / this.#size.width));
    this.#centre(scale);
    const start = (this.#stage.querySelector(".start") ?? this.#node(0))?.getBoundingClientRect();
    if (!start) return;
    const room = this.#container.getBoundingClientRect();
    /** @type {(corner: number, wanted: number) => number} */
    const towards = (corner, wanted) =>
      corner < 0 ? Math.min(0, Math.max(2 * corner, corner + wanted)) : corner;
    this.#view.x = towards(this.#view.x, room.left + clientWidth / 2 - start.left);
    this.#view.y = towards(this.#view.y, room.top + clientHeight / 2 - MARGIN - start.top);
    this.#draw();
  }

  /** @param {number} scale */
  #centre(scale) {
    const x = (this.#container.clientWidth - this.#size.width * scale) / 2;
    const y = (this.#container.clientHeight - this.#size.height * scale) / 2;
    this.#view = { x, y, scale };
    this.#draw();
  }

  #draw() {
    const { x, y, scale } = this.#view;
    const box = [-x, -y, this.#container.clientWidth, this.#container.clientHeight];
    this.#stage
      .querySelector("svg")
      ?.setAttribute("viewBox", box.map((length) => length / scale).join(" "));
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  #pan(dx, dy) {
    this.#isMoved = true;
    this.#view.x += dx;
    this.#view.y += dy;
    this.#draw();
  }

  /**
   * Zooms about a point of the container.
   * @param {number} factor
   */
  #zoom(factor, x = this.#container.clientWidth / 2, y = this.#container.clientHeight / 2) {
    const view = this.#view;
    const scale = Math.min(MAX_SCALE, Math.max(this.#fittingScale() / 2, view.scale * factor));
    const growth = scale / view.scale - 1;
    view.scale = scale;
    this.#pan((view.x - x) * growth, (view.y - y) * growth);
  }

  /**
   * Marks the step that `target` is part of or points to, with its arrows.
   * @param {EventTarget | null} target
   */
  #select(target) {
    const node = target instanceof Element ? target.closest(".node, .signpost") : null;
    this.#stage.querySelectorAll(".selected").forEach((it) => it.classList.remove("selected"));
    if (!node) return;
    const id = Number(node.getAttribute("data-id") ?? node.getAttribute("data-to"));
    if (node.matches(".signpost")) this.reveal(id);
    const parts = this.#stage.querySelectorAll(
      `[data-id="${id}"], [data-from="${id}"], [data-to="${id}"]`,
    );
    parts.forEach((it) => it.classList.add("selected"));
    this.#onSelect?.(id);
  }

  /** @param {PointerEvent} press */
  #press(press) {
    if (press.button !== 0 || !press.isPrimary) return;
    const stage = this.#stage;
    let last = press;
    stage.setPointerCapture(press.pointerId);
    stage.onpointermove = (move) => {
      const [dx, dy] = [move.clientX - last.clientX, move.clientY - last.clientY];
      if (!move.isPrimary || (last === press && Math.hypot(dx, dy) < DRAG_THRESHOLD)) return;
      last = move;
      this.#pan(dx, dy);
    };
    stage.onpointerup = stage.onpointercancel = ({ type }) => {
      stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
      if (last === press && type === "pointerup") this.#select(press.target);
    };
  }

  /**
   * A pinch on a touchpad arrives as a wheel with Ctrl.
   * @param {WheelEvent} event
   */
  #wheel(event) {
    event.preventDefault();
    if (!event.ctrlKey && !event.metaKey) return this.#pan(-event.deltaX, -event.deltaY);
    const { left, top } = this.#container.getBoundingClientRect();
    const notches = Math.max(-1, Math.min(1, -event.deltaY / 25));
    this.#zoom(ZOOM_STEP ** notches, event.clientX - left, event.clientY - top);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.#pan(PAN_STEP, 0),
      ArrowRight: () => this.#pan(-PAN_STEP, 0),
      ArrowUp: () => this.#pan(0, PAN_STEP),
      ArrowDown: () => this.#pan(0, -PAN_STEP),
      "+": () => this.#zoom(ZOOM_STEP),
      "=": () => this.#zoom(ZOOM_STEP),
      "-": () => this.#zoom(1 / ZOOM_STEP),
      0: () => this.fit(),
    };
    if (event.target instanceof SVGElement) {
      actions["Enter"] = actions[" "] = () => this.#select(event.target);
    }
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #controls() {
    /** @type {(textContent: string, title: string, onclick: () => void) => HTMLElement} */
    const button = (textContent, title, onclick) =>
      Object.assign(document.createElement("button"), {
        textContent,
        title,
        ariaLabel: title,
        onclick,
      });
    const controls = Object.assign(document.createElement("div"), { className: "wp-controls" });
    controls.append(
      button("−", "Zoom out", () => this.#zoom(1 / ZOOM_STEP)),
      button("+", "Zoom in", () => this.#zoom(ZOOM_STEP)),
      button("Fit", "Fit to the window", () => this.fit()),
    );
    return controls;
  }
}
