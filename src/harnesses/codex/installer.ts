import { join } from 'node:path';
import * as v from 'valibot';
import { type HookEntry, hookEntries, hookParts, withHooks } from '../../core/harness/install/hook-entries';
import type { Installer, InstallerEdits, Obstacle } from '../../core/harness/install/installer';
import { logError } from '../../data/os/debug-log';
import { duringScratch, realPath } from '../../data/os/files';
import { readSettings, type SettingsFile, withText, withTomlTables } from '../../data/os/settings-files';
import { messageOf } from '../../domain/refusal';
import { CODEX_HOOKS } from './events';
import { folders } from './folders';
import { hashesOf } from './trust';

/** The hooks go into hooks.json. config.toml trusts each by a key that names its file and its place there. */

const StateSchema = v.object({
  hooks: v.object({ state: v.record(v.string(), v.object({ trusted_hash: v.optional(v.string()) })) }),
});
const HooksOffSchema = v.object({ features: v.object({ hooks: v.literal(false) }) });
const STATE_TABLE =
  /(?:^\r?\n)?^\[hooks\.state\.("(?:[^"\\\n]|\\.)*")\][ \t]*\r?\n(?:(?:trusted_hash|enabled)\b.*\r?\n?)*/gm;

function placeOf({ event, group, index }: Pick<HookEntry, 'event' | 'group' | 'index'>): string {
  return `${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:${group}:${index}`;
}

function keyOf(entry: HookEntry): string {
  const { home } = folders();
  return `${join(process.env.CODEX_HOME ? realPath(home) : home, 'hooks.json')}:${placeOf(entry)}`;
}

/** Asked of a Codex with an empty home, since it writes into its home as it starts. */
async function trustFor(ours: HookEntry[]): Promise<Map<string, string>> {
  const groupsOf = (event: string): HookEntry[] => ours.filter((entry) => entry.event === event);
  const table = Object.fromEntries(
    ours.map(({ event }) => [event, groupsOf(event).map(({ hook }) => ({ hooks: [hook] }))]),
  );
  const listed = await duringScratch((home) => hashesOf(table, home, { ...process.env, CODEX_HOME: home }));
  return new Map(
    ours.flatMap((entry) => {
      const place = placeOf({ event: entry.event, group: groupsOf(entry.event).indexOf(entry), index: 0 });
      const hash = listed.find(({ key }) => key.endsWith(`:${place}`))?.currentHash;
      return hash ? [[keyOf(entry), hash]] : [];
    }),
  );
}

/** The user's own hooks move up when one of ours goes, and their trust must move with them. */
function withTrust(
  config: SettingsFile,
  before: HookEntry[],
  after: HookEntry[],
  trust: Map<string, string>,
): SettingsFile {
  const stateOf = ({ value }: SettingsFile): Record<string, { trusted_hash?: string }> =>
    v.is(StateSchema, value) ? value.hooks.state : {};
  const keysOf = (entries: HookEntry[], areOurs: boolean): string[] =>
    entries.filter(({ part }) => Boolean(part) === areOurs).map(keyOf);
  const isTrusted = (key: string): boolean => trust.has(key) && stateOf(config)[key]?.trusted_hash === trust.get(key);
  const [theirsBefore, theirsAfter] = [keysOf(before, false), keysOf(after, false)];
  const oursAfter = keysOf(after, true);
  const text = config.text.replace(STATE_TABLE, (table, quoted: string) => {
    const isKey = (key: string): boolean => JSON.stringify(key) === quoted;
    const moved = theirsAfter[theirsBefore.findIndex(isKey)];
    if (moved) return table.replace(quoted, () => JSON.stringify(moved));
    const staying = oursAfter.find(isKey);
    if (staying) return isTrusted(staying) || !trust.has(staying) ? table : '';
    return [...keysOf(before, true), ...theirsAfter].some(isKey) ? '' : table;
  });
  const kept = withText(config, text);
  const lacking = [...trust].filter(([key, hash]) => stateOf(kept)[key]?.trusted_hash !== hash);
  const state = Object.fromEntries(lacking.map(([key, hash]) => [key, { trusted_hash: hash }]));
  return lacking.length ? withTomlTables(kept, { hooks: { state } }) : kept;
}

export const CODEX_INSTALLER: Installer = {
  file: () => join(folders().home, 'hooks.json'),
  partsIn: hookParts,
  async edit(settings, parts): Promise<InstallerEdits> {
    const config = readSettings(folders().settings);
    const entries = withHooks(settings, CODEX_HOOKS, parts);
    const after = hookEntries(entries);
    const remarks: string[] = [];
    const trust = parts.length
      ? await trustFor(after.filter(({ part }) => part)).catch((error) => {
          logError('asking Codex to trust the hooks', error);
          remarks.push(
            `Codex skips these hooks until it trusts them, and ${messageOf(error)}. Run setup again once it starts.`,
          );
        })
      : undefined;
    return { entries, others: [withTrust(config, hookEntries(settings), after, trust ?? new Map())], remarks };
  },
  obstacles(): Obstacle[] {
    const { path, value } = readSettings(folders().settings);
    const cure = 'Take `hooks = false` out of its [features].';
    return v.is(HooksOffSchema, value) ? [[`${path} turns all hooks off, so nothing is recorded.`, cure]] : [];
  },
};
