import type { Workspace } from '../../data/store/workspace';
import type { AtTerminal } from '../../domain/terminal-command';
import type { Harnesses } from '../harness/harness';

/** What an operation needs from its caller, which may be a command or a feature. */
export interface OperationContext {
  /** Found on first use, so a caller that needs none works anywhere. */
  readonly workspace: Workspace;
  readonly root: string;
  cwd: string;
  harnesses: Harnesses;
  /** Says what a slow operation is doing. */
  progress(text: string): void;
  /** Missing where nobody is there to answer. */
  atTerminal?: AtTerminal;
}
