import { isDeepStrictEqual } from 'node:util';
import { logError } from '../data/os/debug-log';
import { FileWatcher } from '../data/os/watcher';
import type { Workspace } from '../data/store/workspace';
import { EMPTY_FEED, type FeedData } from '../domain/feed';
import { problemOf, problemText } from '../domain/refusal';
import { automationSource } from './automation-source';
import { conflictsSource } from './conflicts-source';
import { operationsSource, settingsSource } from './file-sources';
import { fleetSource } from './fleet-source';
import { handoffSource } from './handoff-source';
import { notesSource } from './notes-source';
import { quotaSource } from './quota-source';
import type { Source, SourceContext } from './source';
import { turnsSource } from './turns-source';
import { workSource } from './work-source';

const SOURCES = [
  notesSource,
  fleetSource,
  turnsSource,
  workSource,
  settingsSource,
  conflictsSource,
  operationsSource,
  automationSource,
  handoffSource,
  quotaSource,
];

const POLL_MS = 900;
/** Changes that come faster than this share a frame, which leaves time for keys. */
const GATHER_MS = 70;

/** One workspace as it is now. File events make it quick, and polling makes it right. */
export class WorkspaceFeed {
  data: FeedData;
  readonly workspace: Workspace;
  private readonly changed: () => void;
  private readonly watches = new Map<string, Set<() => void>>();
  private readonly due = new Set<() => void>();
  private readonly watcher = new FileWatcher((path) => this.schedule(path));
  private readonly sources: Source[];
  private readonly polling = setInterval(() => this.refresh(), POLL_MS).unref();
  private gathering: NodeJS.Timeout | undefined;
  private restUntil = 0;
  private isClosed = false;
  private problems: string[] = [];

  constructor(workspace: Workspace, project: string | undefined, folder: SourceContext['folder'], changed: () => void) {
    const { root } = workspace;
    this.data = { ...EMPTY_FEED, workspace: root, projects: project === undefined ? {} : { [root]: project } };
    this.workspace = workspace;
    this.changed = changed;
    const context: SourceContext = {
      workspace,
      folder,
      data: () => this.data,
      publish: (data) => this.publish(data),
      offer: (part, value) => isDeepStrictEqual(this.data[part], value) || this.publish({ [part]: value }),
      learn: (agent, facts) => this.tell((source) => source.learn?.(agent, facts)),
      notice: (name, lines) => this.notice(name, lines),
      watch: (path, changed) => this.watch(path, changed),
    };
    this.sources = SOURCES.map((start) => start(context));
  }

  tell(call: (source: Source) => void): void {
    for (const source of this.sources) this.attempt(() => call(source));
  }

  refresh(): void {
    if (this.isClosed) return;
    this.problems = [];
    this.tell((source) => source.poll());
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
    this.changed();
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
