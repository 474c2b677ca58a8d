import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { specOf } from '../core/agent/recording';
import { matchState } from '../core/checkout/match-state';
import { checkpointsOnLine, requireCheckpoint } from '../core/operations/points';
import { userGit, withoutRepoVariables } from '../data/git/git';
import { withPreviews } from '../data/git/trees/preview';
import { folderTree, type Tree, targetTree } from '../data/git/trees/tree';
import { prepareWorktree } from '../data/git/worktrees';
import { makeFolder, withScratch } from '../data/os/files';
import { readTimeline } from '../data/store/audit-tail';
import { readConfig } from '../data/store/config';
import { readLedger } from '../data/store/ledger';
import { findAgent } from '../data/store/workspace';
import type { Target } from '../domain/agent';
import { type Checkpoint, stateAt } from '../domain/checkpoint';
import { errorCode, Refusal } from '../domain/refusal';
import { lastLines } from '../domain/text';
import { pointName } from '../domain/timeline';
import { defineAction } from './action';
import { needsCheckpoints } from './going-back';
import { command } from './inputs';

/** A clone, and not a worktree: the command may need git, and a kill must leave nothing in the user's repo. */
function cloneInto(path: string, { commonDir }: Target, head: string | undefined): void {
  const git = userGit(path);
  git(['clone', '-q', '--shared', '--no-checkout', '--template=', '--', commonDir, '.']);
  git(['reset', '-q', head ?? 'HEAD'], { allow: () => true });
}

/** The command's last output if it fails. */
function failureOf([program = '', ...args]: string[], cwd: string): string[] | undefined {
  const env = { ...withoutRepoVariables(process.env), PWD: cwd };
  const result = spawnSync(program, args, {
    cwd,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    maxBuffer: 2 ** 28,
  });
  if (errorCode(result.error) === 'ENOENT' && !program.includes('/')) {
    throw new Refusal(
      'bad_command',
      `There is no program ${JSON.stringify(program)}.`,
      'For a shell line, use: -- sh -c "…"',
    );
  }
  return result.status === 0
    ? undefined
    : lastLines(`${result.stdout ?? ''}\n${result.stderr ?? result.error}`.slice(-8192), 15);
}

function search(
  points: Checkpoint[],
  probe: (point: Checkpoint) => string[] | undefined,
): { point: Checkpoint; output: string[] } | null {
  let found: { point: Checkpoint; output: string[] } | null = null;
  for (let [low, high, at] = [0, points.length - 1, points.length - 1]; low <= high; at = (low + high) >> 1) {
    const point = points[at];
    const output = point && probe(point);
    if (output) [found, high] = [{ point, output }, at - 1];
    else low = at + 1;
  }
  return found;
}

export const bisect = defineAction({
  usage: 'bisect <agent> <command...>',
  group: 'Look',
  summary: 'Find the first turn after which a command fails, in a scratch copy',
  examples: ['bisect auth -- npm test', 'bisect auth -- sh -c "make && ./check"'],
  effect: 'reads',
  input: v.object({ agent: v.string(), command: v.pipe(v.array(v.string()), v.minLength(1, 'it is empty')) }),
  unavailable: needsCheckpoints,
  apply({ agent: name, command: argv }, { root, progress }) {
    const agent = findAgent(root, name);
    const ledger = readLedger(agent);
    const start = requireCheckpoint(agent, ledger, null);
    const points = checkpointsOnLine(readTimeline(agent.audit), ledger).filter(({ dropped }) => !dropped);
    const [target] = specOf(agent).targets;
    const { maxFileBytes } = readConfig(root);
    const found = withScratch((scratch) => {
      const copy = makeFolder(join(scratch, 'copy'));
      const source = target ? targetTree(agent, target) : folderTree(agent);
      if (target && existsSync(target.commonDir)) cloneInto(copy, target, stateAt(ledger, start, 1)?.head);
      const stranger: Tree = {
        ...source,
        root: copy,
        scan: scratch,
        target: target ? { ...target, path: copy, gitDir: join(copy, '.git') } : null,
      };
      return withPreviews([stranger], ([tree = stranger]) => {
        const checkOut = (point: Checkpoint): void => {
          const state = stateAt(ledger, point, target ? 1 : 0);
          if (state) matchState(tree, state, maxFileBytes);
        };
        const probe = (point: Checkpoint): string[] | undefined => {
          progress(`Trying ${pointName(point.turn)}`);
          checkOut(point);
          return failureOf(argv, copy);
        };
        checkOut(start);
        const remarks = target ? prepareWorktree(root, target.project, copy, progress) : [];
        const output = probe(start);
        if (!output) return search(points, probe);
        const message = [`The command already fails at the start, before any turn of ${name}.`, ...output].join('\n');
        throw new Refusal('fails_at_start', message, remarks[0] ?? 'Choose a command that passed then.');
      });
    });
    if (!found) return { message: `The command passes after the last turn of ${name}.`, data: { turn: null } };
    const { turn, commit } = found.point;
    const lastGood = points[points.indexOf(found.point) - 1]?.turn ?? 'start';
    const next = [command('diff', name, turn ?? 'start'), command('rollback', name, lastGood)];
    const message = [
      `Turn ${turn} is the first after which the command fails:`,
      ...found.output.map((line) => `  ${line}`),
    ].join('\n');
    return { message, data: { turn, commit, lastGood, output: found.output.join('\n'), next }, next };
  },
});
