import type { BegunRequest } from '../../domain/agent';
import { errorCode, Refusal } from '../../domain/refusal';
import { listAll } from '../../domain/text';
import { areNamesakes, hostedRepo, isSameRepo } from './github';
import { ghDefaultRemote, remoteForNewBranch, urlsOf, withoutCredentials } from './remotes';
import { Settings } from './settings';

/** Where a branch is pushed, and in which repo its pull request is opened. In a fork, those are two. */
export interface Destination {
  remote: string;
  urls: string[];
  /** HOST/OWNER/NAME, where a URL tells. */
  headRepo?: string;
  repo?: string;
  /** The remote that has the base. */
  baseRemote: string;
  baseUrl: string;
}

/** With no default set, gh takes these before origin. */
const GH_PREFERS = ['upstream', 'github'];

function requireRemote(project: string, settings: Settings, remote: string | undefined): string {
  const remotes = settings.remotes();
  if (remote && remotes.includes(remote)) return remote;
  throw new Refusal(
    'no_remote',
    `${project} has no remote ${remote ? JSON.stringify(remote) : 'to push to'}. Nothing was changed.`,
    remotes.length ? `Choose ${listAll(remotes, 'or')} with --remote.` : 'Add one with `git remote add origin URL`.',
  );
}

/** `branch` is the user's own branch that the work began on. `asked` is the remote that they name now, or did before. */
export function findDestination(project: string, branch: string | undefined, asked: string | undefined): Destination {
  const settings = new Settings(project);
  const remotes = settings.remotes();
  const usual = remoteForNewBranch(settings, branch);
  const remote = requireRemote(project, settings, asked ?? usual);
  const urls = urlsOf(project, remote, 'push');
  const firstHosted = (choices: (string | undefined)[]): string | undefined => {
    for (const url of choices) {
      const repo = url && hostedRepo(url);
      if (repo) return repo;
    }
    return undefined;
  };
  // `insteadOf` may turn a short name into a URL, or a URL into the path of a mirror.
  const repoOf = (name: string): string | undefined =>
    firstHosted([
      ...urlsOf(project, name, 'fetch'),
      settings.get(`remote.${name}.url`),
      ...urlsOf(project, name, 'push'),
    ]);
  const headRepo = firstHosted([...urls, settings.get(`remote.${remote}.pushurl`)]) ?? repoOf(remote);

  const [marked, tracked] = [ghDefaultRemote(settings), settings.get(`branch.${branch}.remote`)];
  const mark = settings.get(`remote.${marked}.gh-resolved`);
  const named = (process.env.GH_REPO || (mark !== 'base' && mark) || undefined)?.replace(/^\w+:\/\/|\.git$/g, '');
  const isNamed = (name: string): boolean => `/${repoOf(name)}`.toLowerCase().endsWith(`/${named?.toLowerCase()}`);
  // A user who pulls from one remote and pushes to another has a fork.
  const isParent = (name: string): boolean =>
    remote === usual ||
    GH_PREFERS.includes(name) ||
    (!GH_PREFERS.includes(remote) && areNamesakes(repoOf(name), headRepo));
  const pulledFrom = tracked && remotes.includes(tracked) && isParent(tracked) ? tracked : undefined;
  const chosen = named
    ? [remote, ...remotes].find(isNamed)
    : (marked ?? (pulledFrom === remote ? undefined : pulledFrom));
  if (named && !chosen) {
    throw new Refusal(
      'unclear_repo',
      `gh is set to open requests in ${named}, and ${project} has no remote for that. Nothing was changed.`,
      'Add one with `git remote add upstream URL`, or unset GH_REPO and run `gh repo set-default` to choose another.',
    );
  }
  const isOther = (name: string): boolean => name !== remote && (!headRepo || !isSameRepo(repoOf(name), headRepo));
  const rival = chosen || asked ? undefined : GH_PREFERS.find((name) => remotes.includes(name) && isOther(name));
  if (rival && !GH_PREFERS.includes(remote)) {
    throw new Refusal(
      'unclear_repo',
      `The pull request could go to ${repoOf(remote) ?? remote} or to ${repoOf(rival) ?? rival}. Nothing was changed.`,
      `For the first, add \`--remote ${remote}\`. For the second, run \`gh repo set-default ${repoOf(rival) ?? rival}\`.`,
    );
  }
  const baseRemote = chosen ?? remote;
  const repo = repoOf(baseRemote);
  const isOneRepo = baseRemote === remote && isSameRepo(repo, headRepo);
  const [baseUrl = ''] = isOneRepo ? urls : urlsOf(project, baseRemote, 'fetch');
  return { remote, urls, headRepo, repo, baseRemote, baseUrl };
}

/** Where a repo's issues and pull requests are. In a fork that leaves it open, gh takes the parent, and so do we. */
export function findHub(project: string, branch: string | undefined): Destination {
  try {
    return findDestination(project, branch, undefined);
  } catch (error) {
    const parent = GH_PREFERS.find((name) => new Settings(project).remotes().includes(name));
    if (errorCode(error) === 'no_remote')
      throw new Refusal(
        'no_remote',
        `${project} has no remote, and so no issues or pull requests.`,
        'Add one with `git remote add origin URL`.',
      );
    if (errorCode(error) !== 'unclear_repo' || !parent) throw error;
    return findDestination(project, branch, parent);
  }
}

/** The user's remote for OWNER/NAME, if they have one. */
export function remoteOfFork(project: string, fork: string): string | undefined {
  const settings = new Settings(project);
  const isFork = (url = ''): boolean => `${hostedRepo(url)}`.toLowerCase().endsWith(`/${fork.toLowerCase()}`);
  return settings
    .remotes()
    .find((name) => [settings.get(`remote.${name}.url`), ...urlsOf(project, name, 'push')].some(isFork));
}

/** The address of a fork, in the form in which the user reaches its parent. */
export function urlOfFork(project: string, parent: string, fork: string): string {
  const given = new Settings(project).get(`remote.${parent}.url`) ?? '';
  const url = hostedRepo(given) ? given : (urlsOf(project, parent, 'fetch')[0] ?? given);
  return withoutCredentials(url).replace(/[\w.-]+\/[\w.-]+?(\.git)?\/?$/, (_, ending = '') => fork + ending);
}

/** For an agent that began on a pull request. Its branch may be in a fork that the user has no remote for. */
export function destinationOf(project: string, { remote, baseRemote, repo }: BegunRequest): Destination {
  const settings = new Settings(project);
  const urls =
    /[:/]/.test(remote) && !settings.remotes().includes(remote)
      ? [remote]
      : urlsOf(project, requireRemote(project, settings, remote), 'push');
  const [baseUrl = ''] = urlsOf(project, requireRemote(project, settings, baseRemote), 'fetch');
  return { remote, urls, repo, baseRemote, baseUrl };
}
