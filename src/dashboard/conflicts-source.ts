import { operationLogPath } from '../data/store/operation-log';
import { labelOf } from '../domain/feed';
import { isBusy } from '../domain/status';
import { JobReader } from './job-reader';
import { type Source, type SourceContext, stampOfFiles } from './source';
import type { WorkAnswer, WorkQuery } from './work-answers';

/**
 * How long to wait before the next forecast: at least `ms`, and `times` as long as the last one took. An agent that came to
 * rest or a merge is news at once, a turn in the middle of a prompt can wait, and an edit in the checkout tells no one.
 */
const WAITS = { news: { ms: 0, times: 2 }, turn: { ms: 15_000, times: 10 }, none: { ms: 60_000, times: 100 } };

/** Foretells conflicts, in a process of its own: a trial merge of many agents takes seconds, and nothing may wait for it. */
export function conflictsSource(context: SourceContext): Source {
  const reader = new JobReader<WorkQuery, WorkAnswer>('work-reader');
  let last = { news: '', turns: '', endedAt: 0, tookMs: 0 };
  let isAsking = false;

  async function ask(news: string, turns: string): Promise<void> {
    isAsking = true;
    const startedAt = performance.now();
    const { conflicts = [] } = await reader.run({ root: context.workspace.root, read: 'conflicts' });
    const endedAt = performance.now();
    last = { news, turns, endedAt, tookMs: endedAt - startedAt };
    isAsking = false;
    const data = context.data();
    for (const { workspace, name, conflicts: before } of data.agents) {
      const own = conflicts.flatMap(({ agents, files }) => {
        if (!agents.includes(name)) return [];
        const other = agents.find((each) => each !== name);
        return { other: other === undefined ? 'your checkout' : labelOf(data, { workspace, name: other }), files };
      });
      if (own.length || before.length) context.learn(name, { conflicts: own });
    }
  }

  return {
    poll(): void {
      const { agents, loading } = context.data();
      if (isAsking || loading) return;
      const members = agents.filter(({ worktree, turn }) => worktree !== null && turn !== null);
      if (!members.length && !agents.some(({ conflicts }) => conflicts.length)) return;
      const indexes = [...new Set(members.map(({ project }) => `${project}/.git/index`))];
      const news = [
        ...members.map(({ name, status, lastActivity }) => `${name} ${isBusy(status) || lastActivity}`),
        stampOfFiles(operationLogPath(context.workspace.root), ...indexes),
      ].join();
      const turns = members.map((agent) => agent.turns).join();
      const wait = WAITS[news !== last.news ? 'news' : turns !== last.turns ? 'turn' : 'none'];
      if (performance.now() - last.endedAt >= Math.max(wait.ms, wait.times * last.tookMs)) void ask(news, turns);
    },
    close(): void {
      reader.close();
    },
  };
}
