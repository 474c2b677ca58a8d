import { errorCode } from '../../domain/refusal';
import { childProcess } from './child-process';
import { logError } from './debug-log';
import { type Orphan, type ProcessInfo, type ProcessTable, tagIn, UNKNOWN_START } from './process-table';

/** `ps` blocks, so one run answers for every process for this long. An exit is still seen at once, by `exists`. */
const LISTING_MS = 2000;
const NO_TERMINAL = /^\?+$/;

interface Row {
  info: ProcessInfo;
  isZombie: boolean;
  hasTerminal: boolean;
}

/** `rows` is null if `ps` could not run. */
let listing: { at: number; rows: Map<number, Row> | null } | undefined;

function outputOf(program: string, args: string[]): string[] {
  // Start times are compared as text, so their language is fixed. lsof escapes the letters that its locale lacks.
  const env = {
    ...process.env,
    PATH: `${process.env.PATH}:/bin:/usr/sbin`,
    LC_ALL: program === 'ps' ? 'C' : 'en_US.UTF-8',
    TZ: 'UTC',
  };
  const { stdout, stderr, error } = childProcess().spawnSync(program, args, {
    encoding: 'utf8',
    env,
    maxBuffer: 2 ** 28,
    timeout: 20_000,
  });
  if (error || (stderr && !stdout)) logError(`running ${program}`, error ?? stderr);
  return (stdout ?? '').split('\n');
}

function listAgain(): Map<number, Row> | null {
  const rows = new Map<number, Row>();
  for (const line of outputOf('ps', ['-ax', '-o', 'pid=,ppid=,pgid=,stat=,tty=,lstart=,comm='])) {
    const [pid, parent, group, state, terminal, ...rest] = line.trim().split(/\s+/);
    if (!state || !terminal) continue;
    const [start, command] = [rest.slice(0, 5).join(' '), rest.slice(5).join(' ')];
    const info = { pid: Number(pid), parent: Number(parent), group: Number(group), start, command };
    rows.set(info.pid, { info, isZombie: state.startsWith('Z'), hasTerminal: !NO_TERMINAL.test(terminal) });
  }
  // A list that lacks this very process is no answer.
  listing = { at: performance.now(), rows: rows.has(process.pid) ? rows : null };
  return listing.rows;
}

/** A sandbox that forbids `ps` may forbid the signal too, and that refusal also proves that the process exists. */
function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

function inspect(pid: number): ProcessInfo | null {
  if (!exists(pid)) return null;
  const recent = listing && performance.now() - listing.at < LISTING_MS ? listing.rows : undefined;
  const rows = recent === null || recent?.has(pid) ? recent : listAgain();
  if (!rows) return { pid, parent: 0, group: 0, start: UNKNOWN_START, command: '' };
  const row = rows.get(pid);
  return row && !row.isZombie ? row.info : null;
}

function livingRows(): Row[] | undefined {
  const rows = listAgain();
  return rows ? [...rows.values()].filter(({ isZombie }) => !isZombie) : undefined;
}

/** Each process's command line, followed by its environment where macOS shows it. */
function environments(): Map<number, string> {
  return new Map(outputOf('ps', ['-axEww', '-o', 'pid=,command=']).map((line) => [Number.parseInt(line, 10), line]));
}

function currentFolders(pids: readonly number[]): Map<number, string> {
  const folders = new Map<number, string>();
  if (!pids.length) return folders;
  let pid = 0;
  for (const line of outputOf('lsof', ['-w', '-a', '-d', 'cwd', '-p', pids.join(), '-Fpn'])) {
    if (line.startsWith('p')) pid = Number(line.slice(1));
    else if (line.startsWith('n')) folders.set(pid, line.slice(1));
  }
  return folders;
}

/** macOS's processes, from `ps` and `lsof`. It hides the environment of its own programs, such as /bin/sh. */
export const PS_TABLE: ProcessTable = {
  inspect,
  list: () => livingRows()?.map(({ info }) => info) ?? null,
  // An argument with spaces comes as several.
  argumentsOf: (pid) => (outputOf('ps', ['-ww', '-o', 'args=', '-p', `${pid}`])[0] ?? '').split(' '),
  startedAt: ({ start }) => Date.parse(`${start} UTC`),
  tags: () => new Map([...environments()].map(([pid, text]) => [pid, tagIn(text)])),
  unreadableOrphans(): Orphan[] {
    const shown = environments();
    const isReadable = (pid: number): boolean => [' PATH=', ' HOME='].every((name) => shown.get(pid)?.includes(name));
    const orphans = (livingRows() ?? [])
      .filter(({ info, hasTerminal }) => info.parent === 1 && !hasTerminal && !isReadable(info.pid))
      .map(({ info }) => info);
    const folders = currentFolders(orphans.map(({ pid }) => pid));
    return orphans.map((info) => ({ ...info, cwd: folders.get(info.pid) }));
  },
};
