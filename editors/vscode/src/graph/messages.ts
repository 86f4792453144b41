// What the extension and the graph's page say to each other.

export type Status = "running" | "asking" | "succeeded" | "failed";

export type ToPage =
  | { type: "picture"; svg: string; workflow: string }
  | { type: "statuses"; statuses: [id: number, Status][] };

export type FromPage = { type: "ready" } | { type: "select"; id: number };
