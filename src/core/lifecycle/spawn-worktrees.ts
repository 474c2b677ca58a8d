import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { submodulePaths } from '../../data/git/fill-submodules';
import { type CheckoutSurvey, surveyCheckout } from '../../data/git/status';
import { snapshot } from '../../data/git/trees/snapshot';
import { targetTree } from '../../data/git/trees/tree';
import { sizeOf } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import { withTrusted } from '../../data/store/project';
import type { Target } from '../../domain/agent';
import type { Config } from '../../domain/config';
import { INCLUDE_FILE, PROJECT_FILE } from '../../domain/project';
import { listSome } from '../../domain/text';
import { matchState } from '../checkout/checkout';
import { carrySettings, settingsAmong } from '../checkout/local-files';
import { type Preparation, prepareWorktree } from '../checkout/prepare-worktree';
import type { NewAgent } from './create-agent';

/** The worktrees of an agent that is spawned. */

/** The size of git's index at some 2,000 files. Below that, a first checkpoint is too quick to be worth putting off. */
const LARGE_INDEX_BYTES = 200_000;

interface Wanted {
  projects: readonly Target[];
  /** Where the first one begins, if not on its checkout's HEAD. */
  commit: string | undefined;
  carries: boolean;
  config: Config;
}

interface Made {
  worktree: Target;
  remarks: string[];
  /** See `Start`. */
  isPlain: boolean;
}

/** Returns remarks on what stays behind. */
function carryWork(
  agent: AgentPaths,
  project: Target,
  worktree: Target,
  changed: readonly string[],
  config: Config,
): string[] {
  if (!changed.length) return [];
  const state = snapshot(targetTree(agent, project), config);
  matchState(targetTree(agent, worktree), state, config.maxFileBytes);
  const cleanSubmodules = submodulePaths(project.path).filter((path) => !changed.includes(path));
  const left = state.skipped.filter(({ path }) => !cleanSubmodules.includes(path.replace(/\/$/, '')));
  return left.length ? [`Not carried: ${listSome(left.map(({ path, why }) => `${path} (${why})`))}.`] : [];
}

/** Our own two files are read from the checkout, and the worktree has got the harnesses' settings. */
function remarksOnUncommitted({ path, project }: Target, { changed, untracked }: CheckoutSurvey): string[] {
  const lacking = [...changed, ...untracked.filter((file) => !existsSync(join(path, file)))];
  return lacking.some((file) => file !== PROJECT_FILE && file !== INCLUDE_FILE)
    ? [`Its worktree lacks the uncommitted work in ${project}. --carry brings that along.`]
    : [];
}

export async function makeWorktrees(
  { projects, commit, carries, config }: Wanted,
  created: NewAgent,
  preparation: Preparation,
): Promise<Made[]> {
  const made: Made[] = [];
  const localFiles = preparation.localFiles ?? [];
  for (const [at, project] of projects.entries()) {
    preparation.progress?.(`Making a worktree of ${project.path}`);
    const chosen = at ? undefined : commit;
    const worktree = created.addWorktree(project, chosen ?? 'HEAD', at);
    const survey = surveyCheckout(project.path);
    const uncommitted = [...survey.changed, ...survey.untracked];
    const left = carries ? carryWork(created.agent, project, worktree, uncommitted, config) : [];
    if (!carries && !chosen) carrySettings(worktree, survey.changed, localFiles);
    const lacks = await prepareWorktree(worktree, preparation, [], survey);
    const isGiven =
      carries || withTrusted(config, project.path).setup || settingsAmong(project.path, uncommitted, localFiles).length;
    made.push({
      worktree,
      remarks: [...(carries || chosen ? left : remarksOnUncommitted(worktree, survey)), ...lacks],
      isPlain: !isGiven && !chosen && sizeOf(join(worktree.gitDir, 'index')) > LARGE_INDEX_BYTES,
    });
  }
  return made;
}
