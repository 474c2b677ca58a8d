import { readdirSync, readFileSync } from 'node:fs';
import { type ProcessInfo, type ProcessTable, tagIn } from './process-table';

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    // The process is gone, or belongs to another user.
    return '';
  }
}

function inspect(pid: number): ProcessInfo | null {
  const stat = readProc(pid, 'stat');
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  const start = fields[19];
  if (!start || fields[0] === 'Z' || fields[0] === 'X') return null;
  const command = stat.slice(stat.indexOf('(') + 1, nameEnd);
  return { pid, parent: Number(fields[1]), group: Number(fields[2]), start, command };
}

/** Linux's processes, from /proc. */
export const PROC_TABLE: ProcessTable = {
  inspect,
  list: () => readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && inspect(Number(name))) || []),
  argumentsOf: (pid) => readProc(pid, 'cmdline').split('\0'),
  startedAt({ start }): number {
    const uptime = Number.parseFloat(readFileSync('/proc/uptime', 'latin1'));
    return Date.now() - uptime * 1000 + Number(start) * 10;
  },
  tags: (processes) => new Map(processes.map(({ pid }) => [pid, tagIn(readProc(pid, 'environ'))])),
  unreadableOrphans: () => [],
};
