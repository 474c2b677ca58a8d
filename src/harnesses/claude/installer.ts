import { hookParts, withHooks } from '../../core/harness/install/hook-entries';
import type { Installer } from '../../core/harness/install/installer';
import { readSettings } from '../../data/os/settings-files';
import { CLAUDE_HOOKS } from './events';
import { folders } from './folders';

const file = (): string => folders().settings;

export const CLAUDE_INSTALLER: Installer = {
  file,
  partsIn: hookParts,
  edit: (settings, parts) => ({ entries: withHooks(settings, CLAUDE_HOOKS, parts), others: [], remarks: [] }),
  obstacles: () =>
    readSettings(file()).value.disableAllHooks === true
      ? [[`${file()} turns all hooks off, so nothing is recorded.`, 'Take "disableAllHooks" out of it.']]
      : [],
};
