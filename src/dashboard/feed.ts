import { isDeepStrictEqual } from 'node:util';
import { logError } from '../data/os/debug-log';
import { FileWatcher } from '../data/os/watcher';
import type { Workspace } from '../data/store/workspace';
import { EMPTY_FEED, type Feed, type FeedData, type Focus, type WorkFocus } from '../domain/feed';
import type { Note } from '../domain/note';
import { problemOf, problemText } from '../domain/refusal';
import { AutomationSource } from './automation-source';
import { ChecksSource } from './checks-source';
import { ConflictsSource } from './conflicts-source';
import { FleetSource } from './fleet-source';
import { HandoffSource } from './handoff-source';
import { NotesSource } from './notes-source';
import { OperationsSource } from './operations-source';
import type { Source, SourceContext } from './source';
import { TurnsSource } from './turns-source';
import { WorkSource } from './work-source';

const SOURCES: (new (context: SourceContext) => Source)[] = [
  NotesSource,
  FleetSource,
  TurnsSource,
  WorkSource,
  ChecksSource,
  ConflictsSource,
  OperationsSource,
  AutomationSource,
  HandoffSource,
];

const POLL_MS = 900;
/** Changes that come faster than this share a frame, which leaves time for keys. */
const GATHER_MS = 70;

/** The workspace as it is now. File events make it quick, and polling makes it right. */
export class LiveFeed implements Feed {
  data: FeedData = EMPTY_FEED;
  private readonly listeners: (() => void)[] = [];
  private readonly watches = new Map<string, Set<() => void>>();
  private readonly due = new Set<() => void>();
  private readonly watcher = new FileWatcher((path) => this.schedule(path));
  private readonly sources: Source[];
  private readonly polling = setInterval(() => this.refresh(), POLL_MS).unref();
  private gathering: NodeJS.Timeout | undefined;
  private restUntil = 0;
  private isClosed = false;
  private problems: string[] = [];

  constructor(workspace: Workspace) {
    const context: SourceContext = {
      workspace,
      data: () => this.data,
      publish: (data) => this.publish(data),
      notice: (name, lines) => this.notice(name, lines),
      watch: (path, changed) => this.watch(path, changed),
    };
    this.sources = SOURCES.map((Kind) => new Kind(context));
  }

  subscribe(listener: () => void): void {
    this.listeners.push(listener);
  }

  focus(focus: Focus | null): void {
    for (const source of this.sources) this.attempt(() => source.focus?.(focus));
  }

  focusWork(focus: WorkFocus): void {
    for (const source of this.sources) this.attempt(() => source.focusWork?.(focus));
  }

  markRead(agent: string, turn: number): void {
    for (const source of this.sources) this.attempt(() => source.markRead?.(agent, turn));
  }

  keepNote(note: Note): void {
    for (const source of this.sources) this.attempt(() => source.keepNote?.(note));
  }

  dropNotes(ids: readonly string[]): void {
    for (const source of this.sources) this.attempt(() => source.dropNotes?.(ids));
    this.refresh();
  }

  show(part: keyof FeedData | null): void {
    for (const source of this.sources) this.attempt(() => source.show?.(part));
  }

  refresh(): void {
    if (this.isClosed) return;
    this.problems = [];
    for (const source of this.sources) this.attempt(() => source.poll());
    this.notice('feed', this.problems);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.polling);
    clearTimeout(this.gathering);
    this.watches.clear();
    for (const source of this.sources) source.close?.();
    await this.watcher.close();
  }

  /** What goes on failing is shown by the next poll, and the rest of the screen stays live. */
  private attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      logError('refreshing the dashboard', error);
      this.problems.push(problemText(problemOf(error)));
    }
  }

  private publish(data: Partial<FeedData>): void {
    this.data = { ...this.data, ...data };
    for (const listener of this.listeners) listener();
  }

  private notice(name: string, lines: readonly string[]): void {
    const { notices } = this.data;
    if (!isDeepStrictEqual(notices[name] ?? [], lines)) this.publish({ notices: { ...notices, [name]: [...lines] } });
  }

  private watch(path: string, changed: () => void): () => void {
    const callbacks = this.watches.get(path) ?? new Set();
    this.watches.set(path, callbacks.add(changed));
    this.watcher.add(path);
    return () => {
      this.due.delete(changed);
      if (!callbacks.delete(changed) || callbacks.size) return;
      this.watches.delete(path);
      this.watcher.remove(path);
    };
  }

  private schedule(path: string): void {
    for (const changed of this.watches.get(path) ?? []) this.due.add(changed);
    this.gathering ??= setTimeout(() => this.flush(), Math.max(0, this.restUntil - performance.now()));
  }

  private flush(): void {
    this.gathering = undefined;
    for (const changed of this.due) this.attempt(changed);
    this.due.clear();
    // Counted from the end of the frame that these changes cause.
    setImmediate(() => {
      this.restUntil = performance.now() + GATHER_MS;
    });
  }
}
