import { isAtOrUnder } from '../../domain/checkpoint';
import type { ProcessRef } from '../../domain/process';
import { errorCode, Refusal } from '../../domain/refusal';
import { logError } from './debug-log';
import { PROC_TABLE } from './proc-table';
import { type ProcessInfo, UNKNOWN_START } from './process-table';
import { PS_TABLE } from './ps-table';
import { waitUntil } from './waiting';

export { type ProcessInfo, TAG_VARIABLE } from './process-table';

const table = process.platform === 'linux' ? PROC_TABLE : PS_TABLE;

export const { inspect: inspectProcess, argumentsOf } = table;

export function refOf(pid: number): ProcessRef {
  return { pid, start: inspectProcess(pid)?.start ?? null };
}

/** Old logs have a pid alone. It is believed only for a process that was there when the log was last written. */
export function isAlive(ref: ProcessRef | null, lastSeenAt = 0): boolean {
  const info = ref && inspectProcess(ref.pid);
  if (!info) return false;
  if (info.start === UNKNOWN_START || ref.start === UNKNOWN_START) return true;
  return ref.start === null ? info.pid > 1 && table.startedAt(info) <= lastSeenAt + 1000 : ref.start === info.start;
}

/** Refuses where processes cannot be listed. */
export function allProcesses(): ProcessInfo[] {
  const processes = table.list();
  if (processes) return processes;
  throw new Refusal(
    'cannot_list_processes',
    "`ps` cannot run here, as in Codex's sandbox, so the processes to end cannot be found.",
    'Run this command in a terminal of your own.',
  );
}

/** The ids of the agents that have any process left. */
export function livingTags(): Set<string | undefined> {
  return new Set([...table.tags(allProcesses()).values()].filter(Boolean));
}

/**
 * macOS hides the tag of a shell that a tool left in the background, so there it is known by the folder that it works
 * in. This looks once, and gives a function that finds such processes in some folders. On Linux it finds none.
 */
export function findOrphans(): (folders: readonly string[]) => ProcessInfo[] {
  const orphans = table.unreadableOrphans();
  return (folders) => orphans.filter(({ cwd }) => cwd && folders.some((folder) => isAtOrUnder(cwd, folder)));
}

/** The processes that carry `tag`, and `roots`, with all their descendants. Never this process or another agent. */
function processTree(tag: string, roots: readonly ProcessRef[]): ProcessInfo[] {
  const processes = allProcesses().filter(({ pid }) => pid !== process.pid);
  const tags = table.tags(processes);
  const isRoot = ({ pid, start }: ProcessInfo): boolean =>
    roots.some((root) => root.pid === pid && root.start === start);
  const tree = new Set(processes.filter((info) => tags.get(info.pid) === tag || isRoot(info)));
  for (const member of tree) {
    const inherited = [undefined, tag, tags.get(member.pid)];
    for (const info of processes) {
      if (info.parent === member.pid && inherited.includes(tags.get(info.pid))) tree.add(info);
    }
  }
  return [...tree];
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    // `killProcessTree` looks again, and reports what is left.
    if (errorCode(error) !== 'ESRCH') logError(`sending ${name} to ${pid}`, error);
  }
}

export interface Ending {
  tag: string;
  roots: ProcessRef[];
  /** Folders that nobody else works in: see `findOrphans`. */
  folders?: readonly string[];
  graceMs: number;
  spare?: (info: ProcessInfo) => boolean;
}

/** TERM, then KILL for what outlasts the grace. Returns whether all of them are gone. */
export async function killProcessTree(ending: Pick<Ending, 'tag'> & Partial<Ending>): Promise<boolean> {
  const { tag, roots = [], folders = [], graceMs = 2000, spare } = ending;
  // An orphan with a cleared environment can be found only through what we saw of it before its parent died.
  const known = [...roots];
  const signalled = new Set<string>();
  const look = (withOrphans: boolean): ProcessInfo[] => {
    if (withOrphans) known.push(...findOrphans()(folders));
    return processTree(tag, known).filter((info) => !spare?.(info));
  };
  const sweep = (name: NodeJS.Signals): boolean => {
    // Looking for orphans is slow, so it is done only before the first signal and to confirm the end.
    const tagged = signalled.size || !folders.length ? look(false) : [];
    const living = tagged.length || !folders.length ? tagged : look(true);
    // What a process starts on its way out, such as the git of a last checkpoint, shares its grace.
    const leaving = new Set(name === 'SIGTERM' && signalled.size ? living.map(({ pid }) => pid) : []);
    for (const info of living.filter(({ pid, parent }) => !signalled.has(`${name}${pid}`) && !leaving.has(parent))) {
      signalled.add(`${name}${info.pid}`);
      known.push(info);
      signal(info.pid, name);
    }
    return living.length === 0;
  };
  return (await waitUntil(() => sweep('SIGTERM'), graceMs)) || waitUntil(() => sweep('SIGKILL'), 5000);
}
