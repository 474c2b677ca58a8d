/** A command that may ask the user something, such as a passphrase. */
export interface TerminalCommand {
  /** What it is for, as in "Signing the commit". */
  purpose: string;
  argv: string[];
  cwd: string;
  env: Record<string, string | undefined>;
}

export interface TerminalEnd {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs it with the user's terminal to itself. */
export type AtTerminal = (command: TerminalCommand) => Promise<TerminalEnd>;
