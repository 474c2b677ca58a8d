import { simpleGit } from 'simple-git';
import type { TreeState } from '../../domain/checkpoint';
import type { LogLine } from '../../domain/feed';
import { logCall } from '../os/debug-log';
import { patchArguments } from './trees/compare';
import type { Tree } from './trees/tree';

/** The dashboard's logs and diffs, read through simple-git so that no key waits for them. */

const MOST_PATCH_BYTES = 256 * 1024;
const MOST_LOG_BYTES = 16 * 1024 * 1024;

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

/** The newest commits of all branches, newest first. */
export async function readGraph(repo: string, count: number): Promise<LogLine[]> {
  const format = ['--graph', '--no-color', '--no-show-signature', '--format=%x00%h%x00%D%x00%s'];
  const args = ['log', '--branches', '--tags', `--max-count=${count}`, ...format];
  const { text } = await readGit(repo, args, MOST_LOG_BYTES);
  const lines = text.split('\n').filter(Boolean);
  return lines.map((line) => {
    const [graph = '', commit = '', refs = '', subject = ''] = line.split('\0');
    return { graph, commit, refs, subject };
  });
}

export function readPatch(tree: Tree, from: TreeState, to: TreeState): Promise<Output> {
  return readGit(tree.store, patchArguments(tree, from, to, []), MOST_PATCH_BYTES);
}
