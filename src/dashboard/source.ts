import type { Workspace } from '../data/store/workspace';
import type { FeedData, Focus, WorkFocus } from '../domain/feed';
import type { Note } from '../domain/note';

export interface SourceContext {
  workspace: Workspace;
  data(): FeedData;
  publish(data: Partial<FeedData>): void;
  /** Replaces the header's lines that were raised under `name`. */
  notice(name: string, lines: readonly string[]): void;
  /** Calls `changed` soon after the file changes, until the function that it returns is called. */
  watch(path: string, changed: () => void): () => void;
}

/** Keeps one part of the feed up to date. */
export interface Source {
  /** Called about once a second and after each action, so it must be cheap when nothing changed. */
  poll(): void;
  focus?(focus: Focus | null): void;
  focusWork?(focus: WorkFocus): void;
  markRead?(agent: string, turn: number): void;
  keepNote?(note: Note): void;
  dropNotes?(ids: readonly string[]): void;
  show?(part: keyof FeedData | null): void;
  close?(): void;
}
