import type { Sandbox, Target } from '../../../domain/agent';
import type { Harnesses } from '../harness';

/** What one sandboxed command gets. Each path is the same inside and outside. */
export interface Policy {
  root: string;
  sandbox: Sandbox;
  /** Their log-ins are hidden from it. */
  harnesses: Harnesses;
  worktree: Pick<Target, 'path' | 'commonDir'>;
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

/** Later ones lie over earlier ones. A writable repo or `.git` link would let it choose what our git runs outside. */
export function mountsOf({ worktree, readable = [], writable = [], replaced = [] }: Policy): Mount[] {
  return [
    ...[worktree.commonDir, ...readable].map(readOnly),
    ...[worktree.path, ...writable].map((path) => ({ ...readOnly(path), isWritable: true })),
    readOnly(`${worktree.path}/.git`),
    ...replaced.map(({ path, by }) => ({ ...readOnly(path), from: by })),
  ];
}
