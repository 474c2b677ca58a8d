import { readHistory } from '../core/history/log';
import { configOrDefaults, configPath } from '../data/store/config';
import { operationLogPath } from '../data/store/operation-log';
import { trashFolder } from '../data/store/trash';
import { trashRows } from '../data/store/trash-index';
import { commandsOf } from '../domain/check';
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

/** Follows which checks the config names. */
export function checksSource({ workspace: { root }, publish }: SourceContext): Source {
  const poll = whenChanged([configPath(root)], () => {
    const { checks } = configOrDefaults(root);
    publish({ checks: { commands: commandsOf(checks), auto: checks.auto } });
  });
  poll();
  return { poll };
}
