import { setImmediate as nextTick } from 'node:timers/promises';
import { hasRepo } from '../data/git/agent-repo';
import { readGraph, readPatch } from '../data/git/for-screen';
import { treesOf } from '../data/git/trees/tree';
import { logError } from '../data/os/debug-log';
import { readLedger } from '../data/store/ledger';
import { AgentPaths } from '../data/store/paths';
import { readSpec } from '../data/store/spec';
import type { AgentRef } from '../domain/agent';
import { type Checkpoint, checkpointId, checkpointOf, stateAt, turnBase } from '../domain/checkpoint';
import type { FeedData, Focus, LogLine, TurnPatch } from '../domain/feed';
import { messageOf } from '../domain/refusal';
import { ShownReader } from './shown-reader';
import { type Source, type SourceContext, stampOfFiles } from './source';

const MOST_CACHED_PATCHES = 32;

/** Reads one agent's commits and patches without blocking the screen. It never writes. */
class CommitReader {
  private readonly agent: AgentPaths;
  private readonly patches = new Map<string, TurnPatch>();
  private ledger: { stamp: string; checkpoints: Checkpoint[] } | undefined;

  constructor(agent: AgentPaths) {
    this.agent = agent;
  }

  /** Changes with every commit and checkpoint. */
  get stamp(): string {
    return stampOfFiles(this.agent.file('checkpoints.jsonl'), `${this.agent.repo}/logs/HEAD`);
  }

  async log(count: number): Promise<LogLine[]> {
    return hasRepo(this.agent) ? readGraph(this.agent.repo, count) : [];
  }

  /** What a turn changed in the agent's folder and in its targets. */
  async patch(turn: number): Promise<TurnPatch> {
    const checkpoints = this.checkpoints();
    const end = checkpointOf(checkpoints, turn);
    if (!end) return { turn, text: '', note: 'No checkpoint holds this turn.' };
    const key = `${end.commit} ${end.dropped}`;
    const patch = this.patches.get(key) ?? { turn, ...(await this.patchOf(checkpoints, end)) };
    if (this.patches.size >= MOST_CACHED_PATCHES) this.patches.clear();
    this.patches.set(key, patch);
    return patch;
  }

  checkpoints(): Checkpoint[] {
    const { stamp } = this;
    if (this.ledger?.stamp !== stamp) this.ledger = { stamp, checkpoints: readLedger(this.agent) };
    return this.ledger.checkpoints;
  }

  private async patchOf(checkpoints: Checkpoint[], end: Checkpoint): Promise<Omit<TurnPatch, 'turn'>> {
    const base = turnBase(checkpoints, end);
    const dropped = base.dropped || end.dropped;
    const trees = treesOf(this.agent, dropped ? [] : (readSpec(this.agent)?.targets ?? []));
    let text = '';
    for (const [index, tree] of trees.entries()) {
      const [from, to] = [stateAt(checkpoints, base, index), stateAt(checkpoints, end, index)];
      if (!from || !to || from.tree === to.tree) continue;
      const output = await readPatch(tree, from, to);
      text += output.text;
      if (output.cut)
        return { text, note: 'The diff is too long to show whole here: `mission-control diff` prints all of it.' };
    }
    return dropped ? { text, note: 'gc dropped what this turn changed in the project.' } : { text };
  }
}

interface Followed {
  turns: ShownReader;
  reader: CommitReader;
  unwatch(): void;
  /** What the published log and patch answer. */
  asked: { log?: string; patch?: string; checkpoints?: string };
}

function noteOn(error: unknown): string {
  logError('reading commits', error);
  return messageOf(error);
}

/** Follows the one agent whose turns are on screen. */
export function turnsSource(context: SourceContext): Source {
  let wanted: Focus | null = null;
  let followed: Followed | undefined;
  let asking = false;
  let showsCheckpoints = false;

  function poll(): void {
    if (!followed) return;
    const { turns } = followed;
    if (turns.refresh(wanted?.whole === 'now')) context.publish({ shown: turns.shown, words: turns.words });
    if (showsCheckpoints) readCheckpoints(followed);
    if (asking) return;
    asking = true;
    // The frame that shows the selection comes first.
    setImmediate(() => void ask());
  }

  function readCheckpoints({ reader, asked }: Followed): void {
    const { stamp } = reader;
    if (asked.checkpoints === stamp) return;
    const checkpoints = reader
      .checkpoints()
      .flatMap(({ kind, turn, at, ...checkpoint }) =>
        checkpoint.commit && (kind === 'manual' || kind === 'safety' || kind === 'stop')
          ? { id: checkpointId(checkpoint), kind, turn, ts: at }
          : [],
      );
    asked.checkpoints = stamp;
    context.publish({ checkpoints: checkpoints.reverse() });
  }

  function follow(ref: AgentRef | undefined): void {
    followed?.unwatch();
    followed = undefined;
    if (ref) {
      const agent = new AgentPaths(ref.workspace, ref.name);
      const unwatch = context.watch(agent.audit, poll);
      followed = { turns: new ShownReader(ref, agent), reader: new CommitReader(agent), unwatch, asked: {} };
    }
    context.publish({ shown: followed?.turns.shown ?? null, words: [], log: null, patch: null, checkpoints: [] });
  }

  /** One git at a time, always for the newest focus, so a held key queues nothing. */
  async function ask(): Promise<void> {
    while (followed && wanted) {
      const before = followed;
      const answer = await nextAnswer(before, wanted).catch((error) => logError('reading commits', error));
      if (!answer) break;
      if (before === followed && Object.keys(answer).length) context.publish(answer);
    }
    asking = false;
  }

  async function nextAnswer(
    { reader, asked, turns }: Followed,
    { turn, commits, whole }: Focus,
  ): Promise<Partial<FeedData> | null> {
    if (whole && !turns.shown.isWhole) {
      await nextTick();
      return turns.readMore() ? { shown: turns.shown } : {};
    }
    const { stamp } = reader;
    if (turn !== null && asked.patch !== `${stamp} ${turn}`) {
      asked.patch = `${stamp} ${turn}`;
      return { patch: await reader.patch(turn).catch((error) => ({ turn, text: '', note: noteOn(error) })) };
    }
    if (commits && asked.log !== `${stamp} ${commits}`) {
      asked.log = `${stamp} ${commits}`;
      const log = reader.log(commits);
      return { log: await log.catch((error) => [{ graph: '', commit: '', refs: '', subject: noteOn(error) }]) };
    }
    return null;
  }

  return {
    poll,
    focus(focus): void {
      wanted = focus;
      if (focus?.agent.name !== followed?.turns.shown.agent.name) follow(focus?.agent);
      poll();
    },
    focusWords(turn): void {
      if (followed?.turns.readWords(turn)) context.publish({ words: followed.turns.words });
    },
    show(part): void {
      showsCheckpoints = part === 'checkpoints';
      poll();
    },
    close(): void {
      followed = undefined;
    },
  };
}
