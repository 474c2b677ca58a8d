import { simpleGit } from 'simple-git';
import { type Checkpoint, checkpointOf, stateAt, turnBase } from '../../domain/checkpoint';
import type { LogLine, TurnPatch } from '../../domain/feed';
import { logCall } from '../os/debug-log';
import { stampOf, statOf } from '../os/files';
import { readLedger } from '../store/ledger';
import type { AgentPaths } from '../store/paths';
import { readSpec } from '../store/spec';
import { hasRepo } from './agent-repo';
import { patchArguments } from './trees/compare';
import { treesOf } from './trees/tree';

const MOST_PATCH_BYTES = 256 * 1024;
const MOST_LOG_BYTES = 16 * 1024 * 1024;
const MOST_CACHED_PATCHES = 32;

interface Output {
  text: string;
  cut: boolean;
}

/** Runs git on a repo of ours, and ends it once it has printed `mostBytes`. */
async function readGit(repo: string, args: string[], mostBytes: number): Promise<Output> {
  const variables = { GIT_DIR: repo, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const enough = new AbortController();
  const chunks: Buffer[] = [];
  let bytes = 0;
  const logEnd = logCall('git', args, repo);
  let status: number | null = null;
  const git = simpleGit({
    baseDir: '/',
    abort: enough.signal,
    allowEnvironment: Object.keys(variables),
    // simple-git reports the exit status only to this callback.
    errors(error, { exitCode }) {
      status = exitCode;
      return error;
    },
  })
    .env({ PATH: process.env.PATH, ...variables })
    .outputHandler((_command, stdout) => {
      stdout.on('data', (chunk: Buffer) => {
        if (bytes <= mostBytes) chunks.push(chunk);
        bytes += chunk.length;
        if (bytes > mostBytes) enough.abort();
      });
    });
  try {
    await git.raw(['-c', 'core.quotePath=false', ...args]);
  } catch (error) {
    if (!enough.signal.aborted) throw error;
  } finally {
    logEnd(status);
  }
  return { text: Buffer.concat(chunks).toString('utf8', 0, mostBytes), cut: enough.signal.aborted };
}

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
    const files = [this.agent.file('checkpoints.jsonl'), `${this.agent.repo}/logs/HEAD`];
    return files.map((path) => stampOf(statOf(path))).join();
  }

  /** The newest commits of all branches, newest first. */
  async log(count: number): Promise<LogLine[]> {
    if (!hasRepo(this.agent)) return [];
    const format = ['--graph', '--no-color', '--no-show-signature', '--format=%x00%h%x00%D%x00%s'];
    const args = ['log', '--branches', '--tags', `--max-count=${count}`, ...format];
    const { text } = await readGit(this.agent.repo, args, MOST_LOG_BYTES);
    const lines = text.split('\n').filter(Boolean);
    return lines.map((line) => {
      const [graph = '', commit = '', refs = '', subject = ''] = line.split('\0');
      return { graph, commit, refs, subject };
    });
  }

  /** What a turn changed in the agent's folder and in its targets. */
  async patch(turn: number): Promise<TurnPatch> {
    const checkpoints = this.checkpoints();
    const end = checkpointOf(checkpoints, turn);
    if (!end) return { turn, text: '', note: 'No checkpoint holds this turn.' };
    const key = `${end.commit} ${end.dropped}`;
    const patch = this.patches.get(key) ?? { turn, ...(await this.readPatch(checkpoints, end)) };
    if (this.patches.size >= MOST_CACHED_PATCHES) this.patches.clear();
    this.patches.set(key, patch);
    return patch;
  }

  checkpoints(): Checkpoint[] {
    const { stamp } = this;
    if (this.ledger?.stamp !== stamp) this.ledger = { stamp, checkpoints: readLedger(this.agent) };
    return this.ledger.checkpoints;
  }

  private async readPatch(checkpoints: Checkpoint[], end: Checkpoint): Promise<Omit<TurnPatch, 'turn'>> {
    const base = turnBase(checkpoints, end);
    const dropped = base.dropped || end.dropped;
    const trees = treesOf(this.agent, dropped ? [] : (readSpec(this.agent)?.targets ?? []));
    let text = '';
    for (const [index, tree] of trees.entries()) {
      const [from, to] = [stateAt(checkpoints, base, index), stateAt(checkpoints, end, index)];
      if (!from || !to || from.tree === to.tree) continue;
      const output = await readGit(tree.store, patchArguments(tree, from, to, []), MOST_PATCH_BYTES);
      text += output.text;
      if (output.cut)
        return { text, note: 'The diff is too long to show whole here: `mission-control diff` prints all of it.' };
    }
    return dropped ? { text, note: 'gc dropped what this turn changed in the project.' } : { text };
  }
}
