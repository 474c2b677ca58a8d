import { remoteForNewBranch } from '../../data/git/remotes';
import { Settings } from '../../data/git/settings';
import type { Config } from '../../domain/config';
import { Refusal } from '../../domain/refusal';

/** Where the hand-off is pushed: to the branch that the config names, or else where the user's own `git push` would go. */

export interface Upstream {
  remote: string;
  branch: string;
  /** As in `origin/main`. */
  name: string;
}

export interface Route {
  upstream: Upstream | undefined;
  hasRemote: boolean;
  /** Why there is none, to follow the branch's name in a sentence. */
  whyNone: string;
}

/** The remote's branch that `git push` updates, or why it updates none. */
function pushedBranch(settings: Settings, local: string, remote: string): { branch: string } | { whyNone: string } {
  const mode = settings.get('push.default') ?? 'simple';
  const isTracked = remote === settings.get(`branch.${local}.remote`);
  const tracked = settings.get(`branch.${local}.merge`)?.replace(/^refs\/heads\//, '') ?? local;
  const rules = settings.entries.filter(({ key }) => key === `remote.${remote}.push`).map(({ value }) => value);
  const keepsName = (rule: string): boolean =>
    ['HEAD', ':', 'refs/heads/*', local, `refs/heads/${local}`].some((name) =>
      [name, `${name}:${name}`].includes(rule.replace(/^\+/, '')),
    );
  if (rules.length)
    return rules.some(keepsName) ? { branch: local } : { whyNone: `is pushed by your own rule, remote.${remote}.push` };
  if (mode === 'nothing') return { whyNone: 'is not pushed by `git push`, since push.default is nothing' };
  if (!isTracked || tracked === local || mode === 'current' || mode === 'matching') return { branch: local };
  return mode === 'simple'
    ? { whyNone: `tracks ${remote}/${tracked}, which has another name, so \`git push\` refuses it` }
    : { branch: tracked };
}

export function findUpstream(checkout: string, ref: string, choice: Config['handoff']): Route {
  const settings = new Settings(checkout);
  const remotes = settings.remotes();
  if (choice.remote && !remotes.includes(choice.remote)) {
    throw new Refusal(
      'unknown_remote',
      `handoff.remote in config.json is ${choice.remote}, and this repo has no such remote.`,
      'Add it with `git remote add`, or correct the setting.',
    );
  }
  const local = ref.replace(/^refs\/heads\//, '');
  const isLinked = choice.branch || remotes.includes(settings.get(`branch.${local}.remote`) ?? '');
  const remote = choice.remote ?? (isLinked ? remoteForNewBranch(settings, local) : undefined);
  const none = { upstream: undefined, hasRemote: remotes.length > 0, whyNone: 'has no upstream' };
  if (!remote || !remotes.includes(remote) || ref === 'HEAD') return none;
  const found = choice.branch ? { branch: local } : pushedBranch(settings, local, remote);
  if ('whyNone' in found) return { ...none, ...found };
  return { ...none, upstream: { remote, branch: found.branch, name: `${remote}/${found.branch}` } };
}
