import { basename, join } from 'node:path';
import { copyPath, namesCopy } from '../../core/runtime/install/copy';
import {
  type Installer,
  type InstallerEdits,
  type Obstacle,
  PARTS,
  type Part,
} from '../../core/runtime/install/installer';
import { listFolder } from '../../data/os/files';
import { readSettings, type SettingsFile, withJsonValue } from '../../data/os/settings-files';
import { folders } from './folders';

const BUNDLES: Record<Part, string> = { recording: 'pi-extension.js', handoff: 'pi-handoff.js' };

const file = (): string => folders().settings;

function listOf({ value }: SettingsFile, key: string): unknown[] {
  return Array.isArray(value[key]) ? value[key] : [];
}

function partOf(entry: unknown): Part | undefined {
  return PARTS.find((part) => namesCopy(entry) && basename(entry) === BUNDLES[part]);
}

export const PI_INSTALLER: Installer = {
  file,
  partsIn: (settings) => PARTS.filter((part) => listOf(settings, 'extensions').map(partOf).includes(part)),
  edit(settings, parts): InstallerEdits {
    const lacking = new Set(parts);
    let entries = settings;
    for (const [at, part] of [...listOf(settings, 'extensions').map(partOf).entries()].reverse()) {
      if (!part) continue;
      entries = withJsonValue(entries, ['extensions', at], lacking.delete(part) ? copyPath(BUNDLES[part]) : undefined);
    }
    for (const part of lacking) entries = withJsonValue(entries, ['extensions', -1], copyPath(BUNDLES[part]));
    return { entries, others: [], remarks: [] };
  },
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
