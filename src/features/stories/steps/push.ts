import { madeByUser, ourBranches } from '../../../core/landing/others-commits';
import { pushBranch } from '../../../core/landing/push';
import { commitsBetween, isAncestor, lackingCommits } from '../../../data/git/commits';
import { reachOf } from '../../../data/git/reach';
import { fetchTips, parentTips, remoteBranches, urlsOf } from '../../../data/git/remotes';
import { inspectTarget } from '../../../data/git/repo';
import { freeBranchAmong, freeName } from '../../../domain/names';
import type { StepOutcome } from '../../../domain/pipeline/run';
import { Refusal } from '../../../domain/refusal';
import { plural } from '../../../domain/text';
import { suiteOfRun } from '../suite';
import type { Job } from './job';

/** Pushes a run's branch, from the project or a Temporal worker's clone. */
export async function push({
  step: { run },
  worktree,
  remote,
  stop,
  context: { root, progress },
}: Job): Promise<StepOutcome> {
  const folder = worktree.target.project;
  const context = { root, progress, stop };
  const { id, base, head, settings } = run;
  const named = urlsOf(folder, remote, 'push');
  const urls = named.length ? named : [remote];
  const [[url = ''], reach] = [urls, reachOf(context)];
  const tips = await remoteBranches(folder, urls, reach);
  const repo = inspectTarget(folder);
  const byUser = madeByUser(folder, ourBranches(root, repo));
  // A remote with no branch yet is there to get the whole project.
  const unpublished = (): number => {
    const lacking = new Set(lackingCommits(folder, [...tips.values()]));
    const known = [...tips.values()].filter((tip) => !lacking.has(tip));
    const published = [...known, ...parentTips(folder, url)];
    // An agent may have merged a branch of the user's.
    const merged = commitsBetween(folder, head, [base, ...published]).filter((commit) => byUser.has(commit.id));
    return (tips.size ? commitsBetween(folder, base, published).length : 0) + merged.length;
  };
  if (unpublished()) await fetchTips(folder, url, await remoteBranches(folder, [url], reach), reach);
  const count = unpublished();
  if (count) {
    throw new Refusal(
      'unpushed_base',
      `${run.branch} was not pushed, since it holds ${plural(count, 'commit')} of yours that ${settings.remote} lacks.`,
      `Push those and run \`mission-control goal resume ${id}\`, or send the stories alone with \`mission-control goal merge ${id} --pr\`.`,
    );
  }
  const isOurs = (tip: string | undefined): boolean =>
    !!tip && isAncestor(folder, tip, head) && !isAncestor(folder, tip, base);
  const earlier = freeName(run.branch, (name) => tips.has(name) && !isOurs(tips.get(name)));
  const branch = tips.has(earlier) ? earlier : freeBranchAmong([...tips.keys()], run.branch);
  const from = tips.get(branch) ?? null;
  const suite = suiteOfRun(root, settings);
  if (from !== head) await pushBranch(repo, { remote, urls, branch, commit: head, from }, suite, context);
  const as = branch === run.branch ? '' : ` as ${branch}, since its name is taken there`;
  return { is: 'pushed', ok: true, message: `${run.branch} is on ${settings.remote}${as}.` };
}
