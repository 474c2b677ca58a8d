import { findWorkspace, keepPrivate, type Workspace } from '../data/store/workspace';
import type { Context } from './action';

export type Place = Pick<Context, 'workspace' | 'root' | 'cwd'>;

/** The workspace is looked for at its first use, since some commands need none. */
export function placeOf(workspace: string | Workspace | undefined): Place {
  const cwd = process.cwd();
  let found: Workspace | undefined;
  return {
    get workspace(): Workspace {
      if (found) return found;
      found = typeof workspace === 'object' ? workspace : findWorkspace(workspace, cwd);
      keepPrivate(found.root);
      return found;
    },
    get root(): string {
      return this.workspace.root;
    },
    cwd,
  };
}
