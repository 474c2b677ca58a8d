import * as v from 'valibot';
import { SANDBOXES, type Sandbox } from './agent';
import { pointName } from './timeline';

const text = v.pipe(v.string(), v.nonEmpty());

export const minutes = v.pipe(v.number(), v.gtValue(0), v.maxValue(7 * 24 * 60));
export const DEFAULT_CHECK_MINUTES = 10;
export const CHECK_ORDER = ['typecheck', 'lint', 'test'] as const;

/** Paths or globs in a project. */
export const PathsSchema = v.array(
  v.pipe(
    v.string(),
    v.check((path) => !/^!|^\.?\/*$|(^|\/)\.\.(\/|$)/.test(path), 'expected a path or a glob inside the project'),
  ),
);

/** The project's checks, each a shell line. */
export const ChecksSchema = v.strictObject({
  typecheck: v.optional(text),
  lint: v.optional(text),
  test: v.optional(text),
});
export type Checks = v.InferOutput<typeof ChecksSchema>;

export const ChecksConfigSchema = v.strictObject({
  ...ChecksSchema.entries,
  /** Left out until the user has been asked. */
  auto: v.optional(v.boolean()),
  minutes: v.optional(minutes),
  sandbox: v.optional(v.picklist(SANDBOXES)),
  keep: v.optional(PathsSchema),
});

export function commandsOf(checks: Checks): string[] {
  return CHECK_ORDER.flatMap((check) => checks[check] ?? []);
}

/** What is run on a tree, and how. */
export interface Suite {
  /** Shell lines, run in order until one fails. */
  commands: string[];
  setup: string | undefined;
  /** The files that `setup` depends on. With none, that is all files. */
  setupInputs: string[];
  teardown: string | undefined;
  env: Record<string, string>;
  ports: { from: number; to: number };
  /** The build caches that may stay from one run to the next. */
  keep: string[];
  sandbox: Sandbox | undefined;
  /** For each command. 0 is no limit. */
  timeoutSeconds: number;
}

export const CheckResultSchema = v.object({
  version: v.literal(1),
  passed: v.boolean(),
  /** The command that failed, or else the last. */
  command: v.string(),
  /** How it ended, to follow the command in a sentence. */
  outcome: v.string(),
  /** The end of what the commands printed. */
  output: v.string(),
  /** False if it timed out, could not run or met a busy port. That says little about the files, so it is tried again. */
  isConclusive: v.boolean(),
  /** Stands for all that went into it. A result without this is shown, and never taken in place of a run. */
  inputs: v.optional(v.string()),
});
export type CheckResult = v.InferOutput<typeof CheckResultSchema>;

/** By the turn whose files were checked. */
export type TurnResults = Readonly<Record<number, CheckResult>>;

/** An agent's checks, as `status` and `log` show them. A null turn is the start. */
export interface CheckView {
  state: 'running' | 'passed' | 'failed';
  turn: number | null;
}

export const CHECK_GLYPHS: Record<CheckView['state'], string> = { running: '…', passed: '✓', failed: '✗' };

/** "✗ failed at turn 3" */
export function checkText({ state, turn }: CheckView): string {
  return `${CHECK_GLYPHS[state]} ${state} at ${pointName(turn)}`;
}

/** "`npm test` exited with status 1." */
export function failureText({ command, outcome }: CheckResult): string {
  return `\`${command}\` ${outcome}.`;
}
