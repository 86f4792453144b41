import { Viewer } from "../../../crates/diagram/src/viewer.js";
import type { FromPage, ToPage } from "../src/graph/messages";

const extension = acquireVsCodeApi();
const post = (message: FromPage) => extension.postMessage(message);

let shown: { workflow: string; viewer: Viewer } | undefined;
/** The step in flight that was last brought into view. */
let followed: number | undefined;

/** Another workflow gets another viewer, since the old pan and zoom mean nothing to it. */
function viewerFor(workflow: string): Viewer {
  if (shown?.workflow !== workflow) {
    const container = document.createElement("main");
    document.body.replaceChildren(container);
    const viewer = new Viewer(container, { onSelect: (id) => post({ type: "select", id }) });
    shown = { workflow, viewer };
  }
  return shown.viewer;
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "picture") return viewerFor(data.workflow).show(data.svg);
  if (!shown) return;
  const { viewer } = shown;
  viewer.clearStatuses();
  for (const [id, status] of data.statuses) viewer.setStatus(id, status);
  const [active] =
    data.statuses.find(([, status]) => status !== "succeeded" && status !== "failed") ?? [];
  if (active !== undefined && active !== followed) viewer.reveal(active);
  followed = active;
});

post({ type: "ready" });
