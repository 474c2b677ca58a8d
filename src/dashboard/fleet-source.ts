import { isDeepStrictEqual } from 'node:util';
import { FleetReader } from '../core/fleet/fleet-reader';
import { manifestPath } from '../data/store/manifest';
import { AgentPaths } from '../data/store/paths';
import { markSeen } from '../data/store/seen';
import { type FeedAgent, labelOf } from '../domain/feed';
import type { Failure } from '../domain/note';
import { type Facts, type Source, type SourceContext, whenChanged } from './source';

/** Reading yields this often, so the first agents show and keys work while the rest load. */
const SLICE_MS = 60;
/** Agents at rest take turns to be looked at, in case their events were lost. */
const SWEPT_PER_POLL = 40;
const WATCHED_PER_STEP = 25;

export function fleetSource(context: SourceContext): Source {
  const { root } = context.workspace;
  const reader = new FleetReader(root);
  const views = new Map<string, FeedAgent>();
  const facts = new Map<string, Facts>();
  const watches = new Map<string, () => void>();
  let names: string[] = [];
  let swept = 0;
  let publishing = false;
  let onScreen = new Set<string>();
  /** An agent that is off screen has changed. The next poll shows that. */
  let isBehind = false;
  let nextStep: NodeJS.Immediate | undefined;

  function failures(): Failure[] {
    return context.data().notes.filter((note) => note.kind === 'failure');
  }

  const list = whenChanged([`${root}/agents`, manifestPath(root)], () => {
    names = reader.list();
    const present = new Set(names);
    for (const name of views.keys()) {
      if (present.has(name)) continue;
      watches.get(name)?.();
      for (const byName of [views, facts, watches]) byName.delete(name);
    }
    publishSoon();
    step();
  });

  /** Reads the agents that are new, then watches them, a little at a time. */
  function step(): void {
    clearImmediate(nextStep);
    const missing = names.filter((name) => !views.has(name));
    const deadline = performance.now() + SLICE_MS;
    for (const name of missing) if (performance.now() < deadline) read(name);
    const unwatched = missing.length ? [] : names.filter((name) => !watches.has(name));
    for (const name of unwatched.slice(0, WATCHED_PER_STEP)) {
      const unwatch = context.watch(new AgentPaths(root, name).audit, () => reread(name));
      watches.set(name, unwatch);
    }
    if (unwatched.length > 0 && unwatched.length === names.length) reader.saveCache();
    if (missing.length || unwatched.length) nextStep = setImmediate(step);
  }

  function reread(name: string): void {
    if (views.has(name)) read(name);
  }

  function read(name: string): void {
    const failedActions = failures().filter(({ agent }) => agent === name);
    const ref = { workspace: root, name };
    const own = { ...reader.read(name), ...ref, label: labelOf(context.data(), ref), conflicts: [] };
    const view = { ...own, ...facts.get(name), ...(failedActions.length > 0 && { failedActions }) };
    // An unchanged agent keeps its object, so its card is not drawn again.
    const before = views.get(name);
    if (before?.lastActivity === view.lastActivity && isDeepStrictEqual(view, before)) return;
    views.set(name, view);
    const isSteady = before?.status === 'running' && view.status === 'running';
    if (isSteady && onScreen.size && !onScreen.has(name)) isBehind = true;
    else publishSoon();
  }

  function publishSoon(): void {
    if (publishing) return;
    publishing = true;
    queueMicrotask(() => {
      publishing = false;
      publish();
    });
  }

  function publish(): void {
    isBehind = false;
    const agents = names.map((name) => views.get(name)).filter((view) => view !== undefined);
    context.publish({ agents, loading: names.length - agents.length });
  }

  list();
  publish();
  context.notice('fleet', reader.warnings());
  context.watch(manifestPath(root), list);
  return {
    poll(): void {
      const resting = names.slice(swept, swept + SWEPT_PER_POLL);
      swept = swept + SWEPT_PER_POLL < names.length ? swept + SWEPT_PER_POLL : 0;
      // Starting a server writes no line to the log.
      for (const name of new Set([...resting, ...[...onScreen].slice(0, 1)])) reread(name);
      const failed = new Set(failures().map(({ agent }) => agent));
      // A process can die without a word in any file.
      for (const { name, alive, status, failedActions, dev } of views.values())
        if (alive || status === 'running' || dev || failedActions || failed.has(name)) reread(name);
      list();
      if (isBehind) publishSoon();
      context.notice('fleet', reader.warnings());
    },
    focusWork({ agents }): void {
      onScreen = new Set(agents.map(({ name }) => name));
      if (isBehind) publishSoon();
    },
    markRead(name, turn): void {
      markSeen(new AgentPaths(root, name), turn);
      reread(name);
    },
    learn(name, more): void {
      facts.set(name, { ...facts.get(name), ...more });
      reread(name);
    },
    close(): void {
      clearImmediate(nextStep);
      reader.saveCache();
    },
  };
}
