import { basename } from "node:path";

import { ThemeColor, ThemeIcon, TreeItem, TreeItemCollapsibleState } from "vscode";

import {
  isResumable,
  type RunRecord,
  type RunStatus,
  type StepRecord,
  type StepStatus,
} from "../protocol";
import { details, dollars, oneLine } from "../text";

const icon = (name: string, colour: string) => new ThemeIcon(name, new ThemeColor(colour));

const ICONS: Record<RunStatus | StepStatus, ThemeIcon> = {
  queued: icon("clock", "testing.iconQueued"),
  running: icon("sync~spin", "charts.blue"),
  asking: icon("question", "charts.yellow"),
  completed: icon("pass", "testing.iconPassed"),
  succeeded: icon("check", "testing.iconPassed"),
  failed: icon("error", "testing.iconFailed"),
  cancelled: icon("circle-slash", "testing.iconSkipped"),
  interrupted: icon("debug-pause", "testing.iconSkipped"),
};

/** It has `runId`, so the commands that act on a run take it as their argument. */
export class RunItem extends TreeItem {
  readonly runId: string;

  constructor(run: RunRecord, isOurs: boolean) {
    const { None, Collapsed } = TreeItemCollapsibleState;
    super(basename(run.workflow), run.step_count > 0 ? Collapsed : None);
    const started = new Date(run.started_at);
    const isToday = started.toDateString() === new Date().toDateString();
    const time = started.toLocaleString(
      [],
      isToday ? { timeStyle: "short" } : { dateStyle: "medium" },
    );
    this.id = this.runId = run.run_id;
    this.iconPath = ICONS[run.status];
    this.description = details(run.status, run.cost_usd > 0 && dollars(run.cost_usd), time);
    this.tooltip = details(run.run_id, oneLine(run.error ?? run.result ?? "", 500));
    this.contextValue = isOurs ? "live" : isResumable(run) ? "stopped" : "run";
  }
}

export class StepItem extends TreeItem {
  constructor(
    readonly run: RunItem,
    readonly record: StepRecord,
  ) {
    super(record.name);
    this.id = `${run.runId}/${record.step}`;
    this.iconPath = ICONS[record.status];
    this.description = measures(record);
    this.tooltip = oneLine(record.error ?? record.output, 500);
    this.contextValue = record.file ? "placedStep" : "step";
    this.command = { title: "Show Step", command: "waypost.showStep", arguments: [this] };
  }

  /** All that was recorded of the step. */
  get report(): string {
    const { name, kind, status, request, output, log, error } = this.record;
    const [asked, given] =
      kind === "question"
        ? ["Question", "Answer"]
        : kind === "agent" || kind === "chat"
          ? ["Prompt", "Reply"]
          : ["Input", "Output"];
    const sections = Object.entries({
      [asked]: request,
      [given]: output,
      Log: log !== output && log,
      Error: error,
    });
    const shown = sections.flatMap(([title, text]) =>
      text ? `── ${title} ──\n${text.trimEnd()}` : [],
    );
    return `${[details(name, status, measures(this.record)), ...shown].join("\n\n")}\n`;
  }
}

function measures({ started_at, ended_at, cost_usd, superseded }: StepRecord): string {
  const seconds = ended_at ? (Date.parse(ended_at) - Date.parse(started_at)) / 1000 : undefined;
  return details(
    seconds !== undefined && `${seconds.toFixed(1)} s`,
    cost_usd > 0 && dollars(cost_usd),
    superseded && "superseded",
  );
}
