import type { Sandbox, Target } from '../../../domain/agent';

/** What one sandboxed command gets. Each path is the same inside and outside. */
export interface Policy {
  root: string;
  sandbox: Sandbox;
  worktree: Pick<Target, 'path' | 'commonDir'> & { project?: string };
  /** Beside the worktree and its repo. */
  writable?: string[];
  readable?: string[];
  /** Files that show in the place of others. */
  replaced?: { path: string; by: string }[];
  /** Variables of ours. They show in an argument list, so none is a secret. */
  env: Record<string, string | undefined>;
}

export interface Command {
  argv: string[];
  env: NodeJS.ProcessEnv;
}

export interface Mount {
  from: string;
  to: string;
  isWritable: boolean;
}

export function readOnly(path: string): Mount {
  return { from: path, to: path, isWritable: false };
}

export function writable(path: string): Mount {
  return { from: path, to: path, isWritable: true };
}
