/** Every process that an agent starts inherits this variable, so it can be found after its parent is gone. */
export const TAG_VARIABLE = 'MISSION_CONTROL_AGENT_ID';

/** The `start` of a process that exists, where the system tells nothing more about it. */
export const UNKNOWN_START = 'unknown';

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Tells it from a later process with the same pid. */
  start: string;
  command: string;
}

export interface Orphan extends ProcessInfo {
  cwd: string | undefined;
}

/** How one system shows its processes. A zombie counts as gone, although `kill(pid, 0)` still finds it. */
export interface ProcessTable {
  /** null for a process that is gone. */
  inspect(pid: number): ProcessInfo | null;
  /** null where processes cannot be listed. */
  list(): ProcessInfo[] | null;
  argumentsOf(pid: number): string[];
  /** In epoch milliseconds. */
  startedAt(info: ProcessInfo): number;
  /** The value of `TAG_VARIABLE` in each process, by pid. */
  tags(processes: readonly ProcessInfo[]): Map<number, string | undefined>;
  /** Processes that lost their parent and their terminal and whose tag cannot be read. */
  unreadableOrphans(): Orphan[];
}

export function tagIn(environment: string): string | undefined {
  return new RegExp(`${TAG_VARIABLE}=([\\w-]+)`).exec(environment)?.[1];
}
