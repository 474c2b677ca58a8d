import { hasRepo } from '../data/git/agent-repo';
import { readGraph, readPatch } from '../data/git/for-screen';
import { treesOf } from '../data/git/trees/tree';
import { readLedger } from '../data/store/ledger';
import type { AgentPaths } from '../data/store/paths';
import { readSpec } from '../data/store/spec';
import { type Checkpoint, checkpointOf, stateAt, turnBase } from '../domain/checkpoint';
import type { LogLine, TurnPatch } from '../domain/feed';
import { stampOfFiles } from './source';

const MOST_CACHED_PATCHES = 32;

/** Reads one agent's commits and patches without blocking the screen. It never writes. */
export class CommitReader {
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
