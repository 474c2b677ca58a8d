import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { anyExit, userGit, withoutRepoVariables } from '../../data/git/git';
import { prepareWorktree } from '../../data/git/prepare-worktree';
import { previewOf } from '../../data/git/trees/preview';
import { folderTree, type Tree, targetTree } from '../../data/git/trees/tree';
import { makeFolder, makeScratch, remove } from '../../data/os/files';
import { killProcessTree } from '../../data/os/processes';
import { runCommand } from '../../data/os/run-command';
import { readTimeline } from '../../data/store/audit-tail';
import { readConfig } from '../../data/store/config';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type Checkpoint, stateAt } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import { specOf } from '../agent/recording';
import { matchState } from '../checkout/match-state';
import type { OperationContext } from './context';
import { checkpointsOnLine, requireCheckpoint } from './points';

export interface BisectRequest {
  agent: AgentPaths;
  argv: string[];
  /** For each run of the command. One that takes longer has failed. 0 is no limit. */
  timeoutSeconds: number;
}

export interface FirstFailure {
  checkpoint: Checkpoint;
  /** The turn before it. null is the start. */
  lastGood: number | null;
  /** The command's last lines. */
  output: string[];
}

/** The command's last lines if it fails on that checkpoint. */
type Probe = (checkpoint: Checkpoint) => Promise<string[] | undefined>;

/** A clone, and not a worktree: the command may need git, and a kill must leave nothing in the user's repo. */
function cloneInto(path: string, { commonDir }: Target, head: string | undefined): void {
  const git = userGit(path);
  git(['clone', '-q', '--shared', '--no-checkout', '--template=', '--', commonDir, '.']);
  git(['reset', '-q', head ?? 'HEAD'], { allow: anyExit });
}

/** An empty folder in `scratch`, which the agent's checkpoints can be written to. */
function scratchTree(agent: AgentPaths, target: Target | undefined, scratch: string): Tree {
  const root = makeFolder(join(scratch, 'copy'));
  const source = target ? targetTree(agent, target) : folderTree(agent);
  const moved = target ? { ...target, path: root, gitDir: join(root, '.git') } : null;
  return previewOf({ ...source, root, scan: scratch, target: moved }, join(scratch, 'preview'), [source.objects]);
}

/** Binary search that tries the last checkpoint first, so a command that passes there costs one run. */
async function search(checkpoints: Checkpoint[], probe: Probe): Promise<FirstFailure | null> {
  let found: FirstFailure | null = null;
  let [low, high] = [0, checkpoints.length - 1];
  for (let at = high; low <= high; at = (low + high) >> 1) {
    const checkpoint = checkpoints[at];
    const output = checkpoint && (await probe(checkpoint));
    if (output) {
      found = { checkpoint, output, lastGood: checkpoints[at - 1]?.turn ?? null };
      high = at - 1;
    } else low = at + 1;
  }
  return found;
}

/** Finds the first turn after which a command fails, in a scratch copy. null if it passes after the last turn. */
export async function bisectTurns(
  { agent, argv, timeoutSeconds }: BisectRequest,
  { root, progress }: OperationContext,
  stop?: AbortSignal,
): Promise<FirstFailure | null> {
  const ledger = readLedger(agent);
  const start = requireCheckpoint(agent, ledger, null);
  const checkpoints = checkpointsOnLine(readTimeline(agent.audit), ledger).filter(({ dropped }) => !dropped);
  const [target] = specOf(agent).targets;
  const { maxFileBytes } = readConfig(root);
  const tag = crypto.randomUUID();
  const scratch = makeScratch();
  try {
    const tree = scratchTree(agent, target, scratch);
    const cwd = tree.root;
    const checkOut = (checkpoint: Checkpoint): void => {
      const state = stateAt(ledger, checkpoint, target ? 1 : 0);
      if (state) matchState(tree, state, maxFileBytes);
    };
    const probe: Probe = async (checkpoint) => {
      progress(`Trying ${pointName(checkpoint.turn)}`);
      checkOut(checkpoint);
      const env = { ...withoutRepoVariables(process.env), PWD: cwd };
      const end = await runCommand({ argv, cwd, env, tag, timeoutSeconds, stop, foreground: true });
      stop?.throwIfAborted();
      // A script of the project's may be missing in some turns only, which is a failure like any other.
      if (end.notFound && !argv[0]?.includes('/')) {
        const hint = 'For a shell line, use: -- sh -c "…"';
        throw new Refusal('bad_command', `There is no program ${JSON.stringify(argv[0])}.`, hint);
      }
      if (end.exitCode === 0) return undefined;
      return [...lastLines(end.output, 15), ...(end.exitCode === null ? [`The command ${end.outcome}.`] : [])];
    };

    if (target && existsSync(target.commonDir)) cloneInto(cwd, target, stateAt(ledger, start, 1)?.head);
    checkOut(start);
    const remarks = target ? await prepareWorktree(target.project, cwd, { root, progress, stop, tag }) : [];
    const output = await probe(start);
    if (!output) return await search(checkpoints, probe);
    const message = [`The command already fails at the start, before any turn of ${agent.name}.`, ...output].join('\n');
    throw new Refusal('fails_at_start', message, remarks[0] ?? 'Choose a command that passed then.');
  } finally {
    await killProcessTree({ tag, roots: [], graceMs: 2000 });
    remove(scratch);
  }
}
