// What `waypost lsp` adds to the protocol; see docs/editors.md. Lines count from 1.

export interface Place {
  file: string;
  line: number;
}

export interface Parameter {
  key: "input" | "goal" | "targets" | "set";
  name?: string | null;
  label: string;
  description?: string | null;
  required: boolean;
  default?: string | null;
}

export interface Description {
  path: string;
  parameters: Parameter[];
}

export interface DiagramNode extends Place {
  id: number;
  name: string;
}

export interface Diagram {
  svg: string;
  nodes: DiagramNode[];
}

export interface RunValues {
  input?: string;
  goal?: string;
  targets?: string[];
  set?: Record<string, string>;
}

export interface RunArgument extends RunValues {
  uri: string;
  state?: string;
  dryRun?: boolean;
}

export interface RunReference {
  runId: string;
  from?: string;
}

export type StepStatus = "running" | "asking" | "succeeded" | "failed" | "interrupted";
export type RunStatus =
  "queued" | "running" | "asking" | "completed" | "failed" | "cancelled" | "interrupted";

export interface RunRecord {
  run_id: string;
  workflow: string;
  status: RunStatus;
  cost_usd: number;
  started_at: string;
  step_count: number;
  launch: { directory: string };
  result: string | null;
  error: string | null;
}

export function isResumable({ status }: RunRecord): boolean {
  return status !== "running" && status !== "completed";
}

export interface StepRecord extends Partial<Place> {
  step: number;
  name: string;
  kind: "process" | "agent" | "chat" | "question" | "http" | "file" | "event";
  status: StepStatus;
  superseded: boolean;
  cost_usd: number;
  started_at: string;
  ended_at: string | null;
  request: string;
  output: string;
  log: string | null;
  error: string | null;
}

export interface Question {
  run_id: string;
  step: number;
  prompt: string;
  choices?: string[];
  files?: string[];
}

export type Ending =
  | { status: "completed"; result: string | null }
  | ({ status: "failed"; error: string } & Partial<Place>)
  | { status: "asking" | "cancelled" };

export type RunEvent = { run_id: string; total_cost_usd?: number } & (
  | { type: "run_started"; workflow: string; resumed: boolean }
  | ({ type: "step_started"; step: number; name: string } & Place)
  | { type: "step_finished"; step: number; name: string; status: StepStatus; error: string | null }
  | { type: "output"; step: number; text: string }
  | { type: "print"; text: string }
  | { type: "notice"; message: string }
  | { type: "transition" }
  | ({ type: "question" } & Question)
  | ({ type: "run_ended" } & Ending)
);

export interface Span {
  start: { line: number; character: number };
  end: { line: number; character: number };
}

export interface ScenarioFile {
  path: string;
  workflow: string | null;
  tests: { name: string; range: Span }[];
}

export interface Verdict {
  /** None if the test passed. */
  failures: { message: string; range: Span; expected: string | null; actual: string | null }[];
  /** The steps that ran. */
  path: string[];
  seconds: number;
}

/** Each command's argument and result. */
export interface Commands {
  run: [RunArgument, { runId?: string; plan?: string }];
  resume: [RunReference, unknown];
  answer: [{ runId: string; step: number; input: string }, null];
  cancel: [RunReference, null];
  describe: [{ uri: string }, Description | null];
  runFrom: [{ uri: string; line: number }, { command: string; argument: unknown }];
  diagram: [{ uri: string }, Diagram];
  workflows: [object, { path: string }[]];
  scenarios: [{ uri?: string }, ScenarioFile[]];
  test: [{ uri: string; name: string }, Verdict];
  runs: [object, RunRecord[]];
  showRun: [RunReference, RunRecord & { steps: StepRecord[] }];
}
