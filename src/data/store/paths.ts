import { join } from 'node:path';

/** Where one agent's files are. docs/formats.md describes each. */
export class AgentPaths {
  readonly root: string;
  readonly name: string;
  readonly dir: string;

  /** `dir` is another only for an agent that was removed. */
  constructor(root: string, name: string, dir = `${root}/agents/${name}`) {
    this.root = root;
    this.name = name;
    this.dir = dir;
  }

  get audit(): string {
    return `${this.dir}/audit.jsonl`;
  }

  get repo(): string {
    return `${this.dir}/.git`;
  }

  /** Our own files lie inside `.git`, out of reach of a checkpoint and of `git clean`. */
  get home(): string {
    return `${this.repo}/mission-control`;
  }

  file(name: PrivateFile): string {
    return `${this.home}/${name}`;
  }
}

type PrivateFile =
  | 'agent.json'
  | 'saved-state.json'
  | 'recorder.json'
  | 'agent-state.json'
  | 'checkpoints.jsonl'
  | 'operations.json'
  | 'inbox.json'
  | 'images'
  | 'offer.json'
  | 'questions.json'
  | 'seen.json'
  | 'summary.cache'
  | 'unrecorded.jsonl'
  | 'checks.json'
  | 'checks.lock'
  | 'pushes.json'
  | 'dev.json'
  | 'dev.lock'
  | 'dev.log'
  | 'killswitch'
  | 'pause'
  | 'lock'
  | 'action.lock'
  | 'output.log'
  | 'launch.json'
  | 'conversations'
  | 'stores'
  | 'scans'
  | 'commits'
  | 'git-folders'
  | 'bin';

export const MADE_BY_US = [
  ...['agents', 'worktrees', 'runs', 'automation', 'patterns', 'clones'],
  ...['manifest.json', '.manifest.lock', 'operations.jsonl', 'quotas.json', '.quotas.lock', 'target-patches'],
  ...['.creating', '.restoring', '.trash', '.checks', '.killswitch'],
];

export function madeByUsIn(root: string): string[] {
  return MADE_BY_US.map((name) => join(root, name));
}

export function journalFolder(root: string): string {
  return join(root, '.restoring');
}

export function fleetKillswitch(root: string): string {
  return join(root, '.killswitch');
}

export function patchFolder(root: string): string {
  return join(root, 'target-patches');
}

/** A bundle beside the running one. */
export function bundlePath(name: string): string {
  return join(__dirname, name);
}
