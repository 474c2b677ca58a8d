import { stampOf, statOf } from '../data/os/files';
import { operationLogPath } from '../data/store/operation-log';
import { labelOf } from '../domain/feed';
import { isBusy } from '../domain/status';
import type { Source, SourceContext } from './source';
import { WorkReader } from './work-reader';

/**
 * How long to wait before the next forecast: at least `ms`, and `times` as long as the last one took. An agent that came to
 * rest or a merge is news at once, a turn in the middle of a prompt can wait, and an edit in the checkout tells no one.
 */
const WAITS = { news: { ms: 0, times: 2 }, turn: { ms: 15_000, times: 10 }, none: { ms: 60_000, times: 100 } };

/** Foretells conflicts, in a process of its own: a trial merge of many agents takes seconds, and nothing may wait for it. */
export class ConflictsSource implements Source {
  private readonly context: SourceContext;
  private readonly reader = new WorkReader();
  private last = { news: '', turns: '', endedAt: 0, tookMs: 0 };
  private isAsking = false;

  constructor(context: SourceContext) {
    this.context = context;
  }

  poll(): void {
    const { agents, loading } = this.context.data();
    if (this.isAsking || loading) return;
    const members = agents.filter(({ worktree, turn }) => worktree !== null && turn !== null);
    if (!members.length && !agents.some(({ conflicts }) => conflicts.length)) return;
    const indexes = [...new Set(members.map(({ project }) => `${project}/.git/index`))];
    const news = [
      ...members.map(({ name, status, lastActivity }) => `${name} ${isBusy(status) || lastActivity}`),
      ...[operationLogPath(this.context.workspace.root), ...indexes].map((path) => stampOf(statOf(path))),
    ].join();
    const turns = members.map((agent) => agent.turns).join();
    const { last } = this;
    const wait = WAITS[news !== last.news ? 'news' : turns !== last.turns ? 'turn' : 'none'];
    if (performance.now() - last.endedAt >= Math.max(wait.ms, wait.times * last.tookMs)) void this.ask(news, turns);
  }

  close(): void {
    this.reader.close();
  }

  private async ask(news: string, turns: string): Promise<void> {
    this.isAsking = true;
    const startedAt = performance.now();
    const { conflicts = [] } = await this.reader.run({ root: this.context.workspace.root, read: 'conflicts' });
    const endedAt = performance.now();
    this.last = { news, turns, endedAt, tookMs: endedAt - startedAt };
    this.isAsking = false;
    const data = this.context.data();
    for (const { workspace, name, conflicts: before } of data.agents) {
      const own = conflicts.flatMap(({ agents, files }) => {
        if (!agents.includes(name)) return [];
        const other = agents.find((each) => each !== name);
        return { other: other === undefined ? 'your checkout' : labelOf(data, { workspace, name: other }), files };
      });
      if (own.length || before.length) this.context.learn(name, { conflicts: own });
    }
  }
}
