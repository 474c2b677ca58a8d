import * as v from 'valibot';

/** A command that may ask the user something, such as a passphrase. */
export const TerminalCommandSchema = v.object({
  /** What it is for, as in "Signing the commit". */
  purpose: v.string(),
  argv: v.array(v.string()),
  cwd: v.string(),
  env: v.record(v.string(), v.optional(v.string())),
});
export type TerminalCommand = v.InferOutput<typeof TerminalCommandSchema>;

export const TerminalEndSchema = v.object({ status: v.nullable(v.number()), stdout: v.string(), stderr: v.string() });
export type TerminalEnd = v.InferOutput<typeof TerminalEndSchema>;

/** Runs it with the user's terminal to itself. */
export type AtTerminal = (command: TerminalCommand) => Promise<TerminalEnd>;
