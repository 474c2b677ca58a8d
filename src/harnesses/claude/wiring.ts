import { harnessFolders } from '../../data/harness-folders';
import { readSettings } from '../../data/settings-files';
import { hookParts, withHooks } from '../setup/hook-entries';
import type { Wiring } from '../setup/wiring';
import { CLAUDE_HOOKS } from './events';

const file = (): string => harnessFolders('claude').settings;

export const CLAUDE_WIRING: Wiring = {
  file,
  partsIn: hookParts,
  rewire: (settings, parts) => ({ entries: withHooks(settings, CLAUDE_HOOKS, parts), others: [], remarks: [] }),
  obstacles: () =>
    readSettings(file()).value.disableAllHooks === true
      ? [[`${file()} turns all hooks off, so nothing is recorded.`, 'Take "disableAllHooks" out of it.']]
      : [],
};
