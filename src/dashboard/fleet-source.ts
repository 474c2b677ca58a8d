import { isDeepStrictEqual } from 'node:util';
import { FleetReader } from '../core/fleet/fleet-reader';
import { stampOf, statOf } from '../data/os/files';
import { manifestPath } from '../data/store/manifest';
import { AgentPaths } from '../data/store/paths';
import { markSeen } from '../data/store/seen';
import { type FeedAgent, labelOf, type WorkFocus } from '../domain/feed';
import type { Failure } from '../domain/note';
import type { Facts, Source, SourceContext } from './source';

/** Reading yields this often, so the first agents show and keys work while the rest load. */
const SLICE_MS = 60;
/** Agents at rest take turns to be looked at, in case their events were lost. */
const SWEPT_PER_POLL = 40;
const WATCHED_PER_STEP = 25;

export class FleetSource implements Source {
  private readonly context: SourceContext;
  private readonly reader: FleetReader;
  private readonly views = new Map<string, FeedAgent>();
  private readonly facts = new Map<string, Facts>();
  private readonly watches = new Map<string, () => void>();
  private names: string[] = [];
  private listStamp = '';
  private swept = 0;
  private publishing = false;
  private onScreen = new Set<string>();
  /** An agent that is off screen has changed. The next poll shows that. */
  private isBehind = false;
  private nextStep: NodeJS.Immediate | undefined;

  constructor(context: SourceContext) {
    this.context = context;
    this.reader = new FleetReader(context.workspace.root);
    this.list();
    this.publish();
    context.notice('fleet', this.reader.warnings());
    context.watch(manifestPath(this.reader.root), () => this.list());
  }

  poll(): void {
    const resting = this.names.slice(this.swept, this.swept + SWEPT_PER_POLL);
    this.swept = this.swept + SWEPT_PER_POLL < this.names.length ? this.swept + SWEPT_PER_POLL : 0;
    for (const name of resting) this.reread(name);
    const failed = new Set(this.failures().map(({ agent }) => agent));
    // A process can die without a word in any file.
    for (const { name, alive, status, failedActions } of this.views.values())
      if (alive || status === 'running' || failedActions || failed.has(name)) this.reread(name);
    this.list();
    if (this.isBehind) this.publishSoon();
    this.context.notice('fleet', this.reader.warnings());
  }

  focusWork({ agents }: WorkFocus): void {
    this.onScreen = new Set(agents.map(({ name }) => name));
    if (this.isBehind) this.publishSoon();
  }

  markRead(name: string, turn: number): void {
    markSeen(new AgentPaths(this.reader.root, name), turn);
    this.reread(name);
  }

  learn(name: string, facts: Facts): void {
    this.facts.set(name, { ...this.facts.get(name), ...facts });
    this.reread(name);
  }

  close(): void {
    clearImmediate(this.nextStep);
    this.reader.saveCache();
  }

  private failures(): Failure[] {
    return this.context.data().notes.filter((note) => note.kind === 'failure');
  }

  private list(): void {
    const { root } = this.reader;
    const stamp = [`${root}/agents`, manifestPath(root)].map((path) => stampOf(statOf(path))).join();
    if (stamp === this.listStamp) return;
    this.names = this.reader.list();
    this.listStamp = stamp;
    const present = new Set(this.names);
    for (const name of this.views.keys()) {
      if (present.has(name)) continue;
      this.views.delete(name);
      this.watches.get(name)?.();
      this.watches.delete(name);
    }
    this.publishSoon();
    this.step();
  }

  /** Reads the agents that are new, then watches them, a little at a time. */
  private step(): void {
    clearImmediate(this.nextStep);
    const missing = this.names.filter((name) => !this.views.has(name));
    const deadline = performance.now() + SLICE_MS;
    for (const name of missing) if (performance.now() < deadline) this.read(name);
    const unwatched = missing.length ? [] : this.names.filter((name) => !this.watches.has(name));
    for (const name of unwatched.slice(0, WATCHED_PER_STEP)) {
      const { audit } = new AgentPaths(this.reader.root, name);
      this.watches.set(
        name,
        this.context.watch(audit, () => this.reread(name)),
      );
    }
    if (unwatched.length > 0 && unwatched.length === this.names.length) this.reader.saveCache();
    if (missing.length || unwatched.length) this.nextStep = setImmediate(() => this.step());
  }

  private reread(name: string): void {
    if (this.views.has(name)) this.read(name);
  }

  private read(name: string): void {
    const failedActions = this.failures().filter(({ agent }) => agent === name);
    const ref = { workspace: this.context.workspace.root, name };
    const own = { ...this.reader.read(name), ...ref, label: labelOf(this.context.data(), ref), conflicts: [] };
    const view = { ...own, ...this.facts.get(name), ...(failedActions.length > 0 && { failedActions }) };
    // An unchanged agent keeps its object, so its card is not drawn again.
    const before = this.views.get(name);
    if (before?.lastActivity === view.lastActivity && isDeepStrictEqual(view, before)) return;
    this.views.set(name, view);
    const isSteady = before?.status === 'running' && view.status === 'running';
    if (isSteady && this.onScreen.size && !this.onScreen.has(name)) this.isBehind = true;
    else this.publishSoon();
  }

  private publishSoon(): void {
    if (this.publishing) return;
    this.publishing = true;
    queueMicrotask(() => {
      this.publishing = false;
      this.publish();
    });
  }

  private publish(): void {
    this.isBehind = false;
    const agents = this.names.map((name) => this.views.get(name)).filter((view) => view !== undefined);
    this.context.publish({ agents, loading: this.names.length - agents.length });
  }
}
