import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { ProcessRef } from '../../domain/process';
import { waitUntil } from './waiting';

/** Every process that an agent starts inherits this variable, so it can be found after its parent is gone. */
export const TAG_VARIABLE = 'MISSION_CONTROL_AGENT_ID';

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  start: string;
  command: string;
}

const HAS_PROC = process.platform === 'linux';

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

function ps(args: string[]): string[] {
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  return (spawnSync('ps', args, { encoding: 'utf8', env, maxBuffer: 2 ** 28 }).stdout ?? '').split('\n');
}

function listWithPs(selection: string[]): ProcessInfo[] {
  return ps([...selection, '-o', 'pid=,ppid=,pgid=,stat=,lstart=,comm=']).flatMap((line) => {
    const [pid, parent, group, state, ...rest] = line.trim().split(/\s+/);
    if (!state || state.startsWith('Z')) return [];
    const [start, command] = [rest.slice(0, 5).join(' '), rest.slice(5).join(' ')];
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), start, command }];
  });
}

/** null for a process that is gone. A zombie is gone, although `kill(pid, 0)` still finds it. */
export function inspectProcess(pid: number): ProcessInfo | null {
  if (!HAS_PROC) return listWithPs(['-p', String(pid)])[0] ?? null;
  const stat = readProc(pid, 'stat');
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  const start = fields[19];
  if (!start || fields[0] === 'Z' || fields[0] === 'X') return null;
  const command = stat.slice(stat.indexOf('(') + 1, nameEnd);
  return { pid, parent: Number(fields[1]), group: Number(fields[2]), start, command };
}

/** Without /proc, an argument with spaces comes as several. */
export function argumentsOf(pid: number): string[] {
  return HAS_PROC
    ? readProc(pid, 'cmdline').split('\0')
    : (ps(['-ww', '-o', 'args=', '-p', `${pid}`])[0] ?? '').split(' ');
}

export function refOf(pid: number): ProcessRef {
  return { pid, start: inspectProcess(pid)?.start ?? null };
}

function startedAt({ start }: ProcessInfo): number {
  if (!HAS_PROC) return Date.parse(`${start} UTC`);
  const uptime = Number.parseFloat(readFileSync('/proc/uptime', 'latin1'));
  return Date.now() - uptime * 1000 + Number(start) * 10;
}

/** Old logs have a pid alone. It is believed only for a process that was there when the log was last written. */
export function isAlive(ref: ProcessRef | null, lastSeenAt = 0): boolean {
  const info = ref && inspectProcess(ref.pid);
  if (!info) return false;
  return ref.start === null ? info.pid > 1 && startedAt(info) <= lastSeenAt + 1000 : ref.start === info.start;
}

function allProcesses(): ProcessInfo[] {
  if (!HAS_PROC) return listWithPs(['-ax']);
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && inspectProcess(Number(name))) || []);
}

function tagsOf(processes: ProcessInfo[]): Map<number, string | undefined> {
  const tagIn = (text: string): string | undefined => new RegExp(`${TAG_VARIABLE}=([\\w-]+)`).exec(text)?.[1];
  if (HAS_PROC) return new Map(processes.map(({ pid }) => [pid, tagIn(readProc(pid, 'environ'))]));
  return new Map(ps(['-axEww', '-o', 'pid=,command=']).map((line) => [Number.parseInt(line, 10), tagIn(line)]));
}

/** The ids of the agents that have any process left. */
export function livingTags(): Set<string | undefined> {
  return new Set([...tagsOf(allProcesses()).values()].filter(Boolean));
}

/** The processes that carry `tag`, and `roots`, with all their descendants. Never this process or another agent. */
function processTree(tag: string, roots: readonly ProcessRef[]): ProcessInfo[] {
  const processes = allProcesses().filter(({ pid }) => pid !== process.pid);
  const tags = tagsOf(processes);
  const isRoot = ({ pid, start }: ProcessInfo): boolean =>
    roots.some((root) => root.pid === pid && root.start === start);
  const family = new Set(processes.filter((info) => tags.get(info.pid) === tag || isRoot(info)));
  for (const member of family) {
    const inherited = [undefined, tag, tags.get(member.pid)];
    for (const info of processes) {
      if (info.parent === member.pid && inherited.includes(tags.get(info.pid))) family.add(info);
    }
  }
  return [...family];
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It ended by itself; `killProcessTree` looks again and reports what is left.
  }
}

interface Ending {
  tag: string;
  roots: ProcessRef[];
  graceMs: number;
  spare?: (info: ProcessInfo) => boolean;
}

/** TERM, then KILL for what outlasts the grace. Returns whether all of them are gone. */
export async function killProcessTree({ tag, roots, graceMs, spare }: Ending): Promise<boolean> {
  // An orphan with a cleared environment can be found only through what we saw of it before its parent died.
  const known = [...roots];
  const signalled = new Set<string>();
  const sweep = (name: NodeJS.Signals): boolean => {
    const living = processTree(tag, known).filter((info) => !spare?.(info));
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
