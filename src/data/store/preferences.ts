import { join } from 'node:path';
import * as v from 'valibot';
import { DEMO_HARNESS } from '../../domain/agent';
import { orLog } from '../os/debug-log';
import { readIfKnown, readIfSound, writeDocument } from '../os/documents';
import { makeFolder } from '../os/files';
import { stateFolder } from '../os/user-folders';

/** What we remember of the user's choices, in every workspace. */
const PreferencesSchema = v.looseObject({ version: v.literal(1), harness: v.optional(v.string()) });
const FILE = 'preferences.json';

export function rememberedHarness(): string | undefined {
  const harness = readIfKnown(stateFolder(FILE), PreferencesSchema)?.harness;
  // Earlier releases stored it.
  return harness === DEMO_HARNESS ? undefined : harness;
}

export function rememberHarness(harness: string): void {
  if (harness === DEMO_HARNESS) return;
  orLog('saving the preferences', () => {
    const preferences = { ...readIfSound(stateFolder(FILE), PreferencesSchema), version: 1, harness } as const;
    writeDocument(join(makeFolder(stateFolder(), 0o700), FILE), preferences);
  });
}
