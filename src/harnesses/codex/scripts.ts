import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { TranscriptItem } from '../../domain/message';
import { filesInPatch } from '../../domain/tools';
import { callOfItem, type Item, resultOfItem } from './items';
import { isOwnError, type Result, type ScriptResult } from './outputs';
import { callsIn, type NamedCall } from './script-calls';

/** Codex's own models call one tool, `exec`, with a script that calls the others. People and other harnesses get those. */

export interface Script {
  callId: string;
  /** Absent for a `wait` on a script that began earlier. */
  source?: string;
  at?: number;
  /** The calls that ended while it ran. */
  items: Item[];
  /** Absent until it has answered. */
  result?: ScriptResult;
}

type Ran = NamedCall & { item: Item };

/** A call that was refused leaves no item. Where its script went on, only what that printed tells. */
const REFUSALS = new Map([
  ['exec_command', /(operation not permitted|permission denied|read-only file system)\W*$/i],
  ['apply_patch', /verification failed|patch rejected/],
]);

function isSame(named: NamedCall, { tool, input }: NamedCall): boolean {
  // A patch can be given to the shell too.
  const given = Object(named.input).cmd ?? named.input;
  if (tool === 'apply_patch') {
    const changed = filesInPatch(String(input));
    const files = typeof given === 'string' ? filesInPatch(given) : [];
    return files.length > 0 && files.every((file) => changed.some((path) => path.endsWith(basename(file))));
  }
  if (tool === 'view_image') return basename(String(Object(given).path)) === basename(Object(input).path);
  return isAlike(named, tool) && isDeepStrictEqual(given, Object(input).cmd ?? input);
}

/** A script spells the name of an MCP tool as an identifier. */
function isAlike(named: NamedCall, tool: string): boolean {
  return named.tool === tool.replace(/\W/g, '_');
}

/** Puts the items in the order of the script, since parallel calls end in any. `missing` are the calls that have none. */
function match(named: readonly NamedCall[], items: readonly Item[]): { ran: Ran[]; missing: NamedCall[] } {
  const left = items.map((item) => ({ ...callOfItem(item), item }));
  const ran: Ran[] = [];
  const missing = named.filter((call) => {
    if (call.input === undefined) return !items.some((item) => isAlike(call, callOfItem(item).tool));
    const at = left.findIndex((each) => isSame(call, each));
    const [found] = at < 0 ? [] : left.splice(at, 1);
    if (found) ran.push(found.tool === call.tool ? { ...found, input: call.input } : found);
    return !found;
  });
  const all = [...ran, ...left];
  // Where the script computes its calls, it does not tell their order.
  return { ran: left.length ? all.toSorted((a, b) => items.indexOf(a.item) - items.indexOf(b.item)) : all, missing };
}

/** A call that could not start makes its script throw. One that ran and failed does not. */
function wasThrownBy(item: Item): boolean {
  if (item.status === 'completed' || item.type === 'McpToolCall') return false;
  return item.type !== 'CommandExecution' || !item.exit_code || item.exit_code < 0;
}

/** The call that stands for what left no item: one that still runs, a patch that did not fit, or the script's own error. */
function standIn(
  { source, items }: Script,
  named: NamedCall[],
  missing: NamedCall[],
  thrown = '',
): NamedCall | undefined {
  if (thrown ? items.some(wasThrownBy) : !missing.length && (items.length || !source)) return undefined;
  const blamed = named.length === 1 ? missing[0] : missing.find(({ tool }) => thrown.startsWith(tool));
  return !isOwnError(thrown) && blamed?.input !== undefined ? blamed : { tool: 'exec', input: { script: source } };
}

/** Gives an ended call to the script that made it, among those that run. False if none does. */
export function giveItem(open: readonly Script[], item: Item): boolean {
  const namesIt = ({ source = '' }: Script): boolean => callsIn(source).some((call) => isSame(call, callOfItem(item)));
  const script = (open.length > 1 && open.find(namesIt)) || open[0];
  script?.items.push(item);
  return script !== undefined;
}

export function scriptEntries(script: Script): TranscriptItem[] {
  const { callId, source = '', at, items, result } = script;
  const named = callsIn(source);
  const { ran, missing } = match(named, items);
  const rest = standIn(script, named, missing, result?.thrown);
  const images = [...(result?.images ?? [])];
  const entries = (id: string, call: NamedCall, told?: Result, standsIn?: true): TranscriptItem[] => [
    { role: 'tool', text: '', tool: call.tool, input: call.input, callId: id, at, standsIn },
    ...(told
      ? [{ role: 'result', text: told.text, error: told.error, images: told.images, callId: id, at } as const]
      : []),
  ];
  const calls = ran.flatMap((call) => {
    const told = resultOfItem(call.item);
    const takesTheRest = !rest && call === ran.at(-1);
    const own = images.splice(0, takesTheRest ? images.length : Number(call.item.type === 'ImageView'));
    const words = result?.thrown && wasThrownBy(call.item) ? result.thrown : told.text;
    return entries(call.item.id, call, { ...told, text: words, images: own.length ? own : undefined });
  });
  if (!rest) return calls;
  const words = (items.length ? result?.thrown : undefined) ?? result?.text ?? '';
  const error = result?.error || REFUSALS.get(rest.tool)?.test(words);
  const told =
    result && !result.isRunning ? { text: words, error, images: images.length ? images : undefined } : undefined;
  return [...calls, ...entries(callId, rest, told, true)];
}
