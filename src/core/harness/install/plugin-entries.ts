import { basename } from 'node:path';
import { type SettingsFile, withJsonValue } from '../../../data/os/settings-files';
import { copyPath, namesCopy } from './copy';
import { type Installer, type InstallerEdits, PARTS, type SetupPart } from './installer';

export function listOf({ value }: SettingsFile, key: string): unknown[] {
  return Array.isArray(value[key]) ? value[key] : [];
}

/** For a harness whose settings list the paths of its plugins under `key`. Each part is one bundle of ours. */
export function pluginEntries(key: string, bundles: Record<SetupPart, string>): Pick<Installer, 'partsIn' | 'edit'> {
  const partOf = (entry: unknown): SetupPart | undefined =>
    PARTS.find((part) => namesCopy(entry) && basename(entry) === bundles[part]);
  return {
    partsIn: (settings) => PARTS.filter((part) => listOf(settings, key).map(partOf).includes(part)),
    edit(settings, parts): InstallerEdits {
      const lacking = new Set(parts);
      let entries = settings;
      for (const [at, part] of [...listOf(settings, key).map(partOf).entries()].reverse()) {
        if (part)
          entries = withJsonValue(entries, [key, at], lacking.delete(part) ? copyPath(bundles[part]) : undefined);
      }
      for (const part of lacking) entries = withJsonValue(entries, [key, -1], copyPath(bundles[part]));
      return { entries, others: [], remarks: [] };
    },
  };
}
