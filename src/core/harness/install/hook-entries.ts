import * as v from 'valibot';
import { badSettings, type SettingsFile, withJsonValue } from '../../../data/os/settings-files';
import type { HookAdapter } from '../hooks/adapter';
import { type HookGroup, type HookTable, hookGroup, recordingHooks } from '../hooks/table';
import { copyPath, LAUNCHER, namesCopy } from './copy';
import type { SetupPart } from './installer';

/** Our entries among the user's hooks, in the JSON form that several harnesses share. */

/** Above the time that the hand-off's hooks wait for a remote and for another save. */
const HANDOFF_SECONDS = 30;

const TableSchema = v.nullish(v.record(v.string(), v.unknown()), {});
const GroupSchema = v.object({ hooks: v.array(v.unknown()) });
const CommandSchema = v.object({ command: v.string() });

export interface HookEntry {
  event: string;
  group: number;
  index: number;
  /** Nothing else is in its group. */
  isAlone: boolean;
  hook: unknown;
  /** Set for an entry of ours. */
  part?: SetupPart;
}

function partOf(hook: unknown): SetupPart | undefined {
  if (!v.is(CommandSchema, hook) || !namesCopy(hook.command)) return undefined;
  if (hook.command.includes(' hook.js ')) return 'recording';
  return hook.command.includes(' handoff hook ') ? 'handoff' : undefined;
}

export function hookEntries({ path, value }: SettingsFile): HookEntry[] {
  if (Array.isArray(value.hooks) || !v.is(TableSchema, value.hooks)) throw badSettings(path, 'has no object at hooks');
  return Object.entries(value.hooks ?? {}).flatMap(([event, groups]) =>
    (Array.isArray(groups) ? groups : []).flatMap((found, group) =>
      (v.is(GroupSchema, found) ? found.hooks : []).map((hook, index, all) => {
        return { event, group, index, isAlone: all.length === 1, hook, part: partOf(hook) };
      }),
    ),
  );
}

export function hookParts(settings: SettingsFile): SetupPart[] {
  return [...new Set(hookEntries(settings).flatMap(({ part }) => part ?? []))];
}

function tableOf(adapter: HookAdapter, part: SetupPart): HookTable {
  const run = copyPath(LAUNCHER);
  if (part === 'recording') return recordingHooks(adapter, [run, 'hook.js', adapter.name]);
  const at = (moment: string): HookGroup[] => [
    hookGroup([run, 'cli.js', 'handoff', 'hook', moment, '--harness', adapter.name], HANDOFF_SECONDS),
  ];
  return { SessionStart: at('start'), Stop: at('stop') };
}

/** An entry that is there already keeps its place, since a harness may record its trust in a hook by its position. */
export function withHooks(settings: SettingsFile, adapter: HookAdapter, parts: SetupPart[]): SettingsFile {
  const lacking = new Map(
    parts.flatMap((part) =>
      Object.entries(tableOf(adapter, part)).map(([event, [group]]) => [`${part} ${event}`, { event, group }]),
    ),
  );
  let edited = settings;
  // From the last, so that a removal moves none that is still to come.
  for (const { event, group, index, isAlone, part } of hookEntries(settings).reverse()) {
    if (!part) continue;
    const wanted = lacking.get(`${part} ${event}`)?.group?.hooks[0];
    lacking.delete(`${part} ${event}`);
    edited = withJsonValue(edited, ['hooks', event, group, ...(wanted || !isAlone ? ['hooks', index] : [])], wanted);
  }
  for (const { event, group } of lacking.values()) edited = withJsonValue(edited, ['hooks', event, -1], group);
  return edited;
}
