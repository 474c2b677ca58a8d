import { stampOf, statOf } from '../data/os/files';
import type { Workspace } from '../data/store/workspace';
import type { FeedAgent, FeedData, FeedNote, Focus, TurnRef, WorkFocus } from '../domain/feed';

/** What one source finds out about an agent that another reads. */
export type Facts = Partial<Pick<FeedAgent, 'work' | 'conflicts' | 'behind'>>;

export interface SourceContext {
  workspace: Workspace;
  /** The folder that stands for where the user is, if that is not our own. */
  folder(): string | undefined;
  data(): FeedData;
  publish(data: Partial<FeedData>): void;
  /** Publishes a part only if it differs, so that what is made from it is not made again. */
  offer<Part extends keyof FeedData>(part: Part, value: FeedData[Part]): void;
  learn(agent: string, facts: Facts): void;
  /** Replaces the header's lines that were raised under `name`. */
  notice(name: string, lines: readonly string[]): void;
  /** Calls `changed` soon after the file changes, until the function that it returns is called. */
  watch(path: string, changed: () => void): () => void;
}

/** Keeps one part of a workspace's feed up to date. It is told only of that workspace's agents. */
export interface Source {
  /** Called about once a second and after each action, so it must be cheap when nothing changed. */
  poll(): void;
  focus?(focus: Focus | null): void;
  focusWork?(focus: WorkFocus): void;
  focusWords?(turn: TurnRef): void;
  markRead?(agent: string, turn: number): void;
  learn?(agent: string, facts: Facts): void;
  keepNote?(note: FeedNote): void;
  dropNotes?(ids: readonly string[]): void;
  show?(part: keyof FeedData | null): void;
  close?(): void;
}

/** Changes when any of the files does. */
export function stampOfFiles(...paths: string[]): string {
  return paths.map((path) => stampOf(statOf(path))).join();
}

/** Gives a function that calls `read`, unless the files are as they were when that last succeeded. */
export function whenChanged(paths: string[], read: () => void): () => void {
  let known: string | undefined;
  return () => {
    const stamp = stampOfFiles(...paths);
    if (stamp !== known) read();
    known = stamp;
  };
}
