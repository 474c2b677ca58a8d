import { existsSync } from 'node:fs';
import type { LandOptions } from '../../core/landing/land';
import type { Adoption } from '../../core/lifecycle/adopt-commits';
import { specOf } from '../../core/record/recording';
import { isAncestor } from '../../data/git/commits';
import { isPresent, readHead } from '../../data/git/repo';
import { readConfig } from '../../data/store/config';
import { AgentPaths } from '../../data/store/paths';
import { freeName } from '../../domain/names';
import type { Run } from '../../domain/pipeline/run';
import { Refusal } from '../../domain/refusal';
import { oneLine } from '../../domain/text';
import { newestBranch } from './branches';
import { leftoversOf } from './leftovers';
import { taskTitle } from './publish';
import { suiteOfRun } from './suite';

/** A run's branch is landed as the work of an agent named goal-ID, so that `merge` and `undo` do all the rest. */

/** The agent of an earlier try, if it has all of the branch. It may have resolved a conflict since. */
export function landingAgent(root: string, run: Run): AgentPaths | undefined {
  const { tip } = newestBranch(run);
  return leftoversOf(root, run).agents.find((agent) => {
    const [worktree] = specOf(agent).targets;
    const head = worktree?.owned && isPresent(worktree) && readHead(worktree.path).head;
    return head && isAncestor(worktree.path, tip, head);
  });
}

export function adoptionOf(root: string, run: Run): Adoption {
  const { id, uid, base, settings } = run;
  const { branch, tip } = newestBranch(run);
  if (tip === base)
    throw new Refusal(
      'nothing_to_merge',
      `No story of goal ${id} has passed.`,
      `See \`mission-control goal show ${id}\`.`,
    );
  const [harness = ''] = settings.ladder;
  return {
    name: freeName(`goal-${id}`, (name) => existsSync(new AgentPaths(root, name).dir)),
    ...{ project: settings.project, base, tip, note: `it holds ${branch}` },
    spec: { harness, args: readConfig(root).args[harness] ?? [], run: uid, sandbox: settings.sandbox ?? undefined },
  };
}

/** Adds what a run knows better than the config: its checks, its branch, and what it built. */
export function landOptionsOf(root: string, run: Run, options: LandOptions): LandOptions {
  const { title, stories, branch, settings } = run;
  const built = stories.filter(({ status, stages }) => status === 'passed' && stages.length);
  const drafted = `${oneLine(title, 72)}\n\n${built.map((story) => `- ${taskTitle(story)}`).join('\n')}`;
  const suite = suiteOfRun(root, settings);
  return {
    ...options,
    rm: false,
    message: options.message ?? drafted,
    suite,
    remoteBranch: branch,
    begunOn: settings.begunOn,
  };
}
