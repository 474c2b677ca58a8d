import { join } from 'node:path';
import { orLog } from '../../data/os/debug-log';
import { listFolder } from '../../data/os/files';
import { readHumanText } from '../../data/os/human-text';
import type { ProjectSettings } from '../../domain/project';

export const PORT = '$MISSION_CONTROL_PORT';

/** A folder of the user's checkout, as a proposal reads it. */
export class RepoFiles {
  readonly names: string[];
  private readonly folder: string;
  private readonly untracked: ReadonlySet<string>;

  /** `untracked` has whole paths. */
  constructor(folder: string, untracked: ReadonlySet<string> = new Set()) {
    this.folder = folder;
    this.untracked = untracked;
    this.names = listFolder(folder).sort();
  }

  has(name: string): boolean {
    return this.names.includes(name);
  }

  /** Whether a worktree will have it too. Many a library ignores its lock file. */
  tracks(name: string): boolean {
    return this.has(name) && !this.untracked.has(join(this.folder, name));
  }

  inside(folder: string): RepoFiles {
    return new RepoFiles(join(this.folder, folder), this.untracked);
  }

  /** Empty for a file that is missing or cannot be read. */
  text(path: string): string {
    return orLog(`reading ${path} for a proposal`, () => readHumanText(join(this.folder, path))) ?? '';
  }
}

/** What one kind of project needs, if the folder holds one. Without `setupInputs`, `setup` may depend on any file. */
export type Proposer = (files: RepoFiles) => ProjectSettings | undefined;
