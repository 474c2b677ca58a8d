import { join } from 'node:path';
import type { Installer, Obstacle } from '../../core/harness/install/installer';
import { listOf, pluginEntries } from '../../core/harness/install/plugin-entries';
import { listFolder } from '../../data/os/files';
import { readSettings } from '../../data/os/settings-files';
import { folders } from './folders';

const file = (): string => folders().settings;

export const PI_INSTALLER: Installer = {
  file,
  ...pluginEntries('extensions', { recording: 'pi-extension.js', handoff: 'pi-handoff.js' }),
  obstacles(): Obstacle[] {
    const settings = readSettings(file());
    const folder = join(folders().home, 'extensions');
    const isOld = (entry: unknown): boolean => JSON.stringify(entry).includes('shadow-git');
    const isListed = [...listOf(settings, 'extensions'), ...listOf(settings, 'packages')].some(isOld);
    const place = isListed ? file() : listFolder(folder).some(isOld) && folder;
    const cause = 'pi also loads pi-shadow-git, and the two would write to the same agent.';
    return place ? [[cause, `Take it out of ${place}. Its workspaces open as they are.`]] : [];
  },
};
