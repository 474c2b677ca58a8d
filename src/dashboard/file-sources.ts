import { readHistory } from '../core/history/log';
import { orLog } from '../data/os/debug-log';
import { configOrDefaults, configPath } from '../data/store/config';
import { operationLogPath } from '../data/store/operation-log';
import { projectSources, readProjectFile, withTrusted } from '../data/store/project';
import { trashFolder } from '../data/store/trash';
import { trashRows } from '../data/store/trash-index';
import { defaultTarget } from '../data/store/workspace';
import { commandsOf } from '../domain/check';
import { dueStep } from '../features/proposal/propose';
import { type Source, type SourceContext, whenChanged } from './source';

/** Follows the log of operations, and the trash. */
export function operationsSource({ workspace: { root }, publish, watch }: SourceContext): Source {
  const poll = whenChanged([operationLogPath(root), trashFolder(root)], () => {
    const trash = trashRows(root).flatMap(({ name }) => name || []);
    publish({ operations: readHistory(root), trash });
  });
  watch(operationLogPath(root), poll);
  // The first frame does not wait for this, so the screen that needs it asks.
  return { poll, show: poll };
}

/** Follows what the config and the repo's shared file say, and whether the user is yet to be asked about them. */
export function settingsSource({ workspace, offer, data }: SourceContext): Source {
  const { root } = workspace;
  let known: { project: string | undefined; poll(): void } | undefined;

  function follow(project: string | undefined): () => void {
    // The checkout's folder changes when it gains a package.json.
    return whenChanged([configPath(root), ...(project ? [project, ...projectSources(project)] : [])], () => {
      const own = configOrDefaults(root);
      const { checks, dev } = withTrusted(own, project);
      offer('checks', { commands: commandsOf(checks), auto: checks.auto });
      if (!project) return;
      const file = orLog('reading the shared settings', () => readProjectFile(project));
      const isUntrusted = file?.state === 'untrusted' || file?.state === 'ignored';
      const due = orLog('looking at the set-up', () => dueStep(own, project));
      offer('project', { path: project, due, isUntrusted, hasDev: !!dev });
    });
  }

  function poll(): void {
    const project =
      known?.project ?? defaultTarget(workspace) ?? data().agents.find((agent) => agent.project)?.project ?? undefined;
    if (!known || known.project !== project) known = { project, poll: follow(project) };
    known.poll();
  }

  poll();
  return { poll };
}
