import { spawnSync } from 'node:child_process';
import * as v from 'valibot';
import which from 'which';
import { parseJson } from '../../domain/events';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { withoutPasswords } from '../os/debug-log';
import { runCommand } from '../os/run-command';
import { withoutRepoVariables } from './environment';

/** Pull requests and issues, through the user's own `gh`. */

/** Where a branch's pull request is, or goes. */
export interface RequestPlace {
  cwd: string;
  /** HOST/OWNER/NAME. Without it, no remote's URL names a repo, and gh has to know. */
  repo?: string;
  /** The same for the repo that the branch is pushed to, which may be a fork. */
  headRepo?: string;
  branch: string;
  base: string;
}

export type RepoPlace = Pick<RequestPlace, 'cwd' | 'repo'>;

const TIMEOUT_SECONDS = 120;
const NO_PROMPTS = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  NO_COLOR: '1',
  CLICOLOR_FORCE: undefined,
  GH_FORCE_TTY: undefined,
};
const HOSTED =
  /^(?:(https?|git|ssh|git\+ssh):\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/|(?:[^/@]*@)?([^/:]+):\/?)([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/;

const RequestSchema = v.object({
  url: v.string(),
  headRefOid: v.optional(v.string()),
  baseRefName: v.optional(v.string()),
  headRepositoryOwner: v.nullish(v.object({ login: v.optional(v.string()) })),
});
export type PullRequest = v.InferOutput<typeof RequestSchema>;

/** As gh does, it follows an alias in the user's ssh config. This reads that config, and connects to nothing. */
function sshHostName(alias: string): string {
  const { stdout } = spawnSync('ssh', ['-G', '--', alias], { encoding: 'utf8', timeout: 5000 });
  return /^hostname (.+)$/m.exec(stdout ?? '')?.[1] ?? alias;
}

/** HOST/OWNER/NAME, for a URL that has those parts. */
export function hostedRepo(url: string): string | undefined {
  const [, scheme = 'ssh', urlHost, sshHost, owner, name] = HOSTED.exec(url) ?? [];
  const host = urlHost ?? sshHost;
  if (!host) return undefined;
  const real = scheme.includes('ssh') ? sshHostName(host) : host;
  return `${real.toLowerCase().replace(/^(www\.|ssh\.(?=github\.com$))/, '')}/${owner}/${name}`;
}

export function isSameRepo(one: string | undefined, other: string | undefined): boolean {
  return one?.toLowerCase() === other?.toLowerCase();
}

/** Whether one may be a fork of the other. */
export function areNamesakes(one: string | undefined, other: string | undefined): boolean {
  const [first, second] = [one, other].map((repo) => repo?.replace(/\/[^/]+/, ''));
  return !!first && isSameRepo(first, second);
}

function ownerOf(repo: string | undefined): string | undefined {
  return repo?.split('/').at(-2);
}

export function requireGh(otherwise = 'land the work with --commit'): void {
  if (which.sync('gh', { nothrow: true })) return;
  const hint = `Install the GitHub CLI and run \`gh auth login\`, or ${otherwise}.`;
  throw new Refusal('gh_missing', 'gh is not on the PATH. Nothing was changed.', hint);
}

export async function gh({ cwd, repo }: RepoPlace, args: string[]): Promise<string[]> {
  const env = { ...withoutRepoVariables(process.env), ...NO_PROMPTS };
  const argv = ['gh', ...args, ...(repo ? ['--repo', repo] : [])];
  const request = { argv, cwd, env, tag: crypto.randomUUID(), timeoutSeconds: TIMEOUT_SECONDS };
  const { exitCode, outcome, output } = await runCommand(request);
  const lines = lastLines(withoutPasswords(output), 10);
  if (exitCode === 0) return lines;
  const message = [`\`gh ${args.slice(0, 2).join(' ')}\` ${outcome}:`, ...lines.map((line) => `  ${line}`)].join('\n');
  throw new Refusal('gh_failed', message, 'Mend what it reports, then try again. `gh auth status` shows your log-in.');
}

/** Other people's forks can have a branch of the same name. */
export function isFromHeadRepo({ headRepositoryOwner: owner }: PullRequest, { headRepo }: RequestPlace): boolean {
  return !headRepo || !owner?.login || isSameRepo(owner.login, ownerOf(headRepo));
}

/** The requests from any branch of this name. */
export async function findPullRequests(place: RequestPlace, state: 'open' | 'merged'): Promise<PullRequest[]> {
  const fields = Object.keys(RequestSchema.entries).join();
  const lines = await gh(place, [
    'pr',
    'list',
    `--head=${place.branch}`,
    `--state=${state}`,
    '--limit=100',
    `--json=${fields}`,
  ]);
  return lines.map(parseJson).find((value) => v.is(v.array(RequestSchema), value)) ?? [];
}

/** Returns its address. */
export async function createPullRequest(
  place: RequestPlace,
  { title, body, draft }: { title: string; body: string; draft: boolean },
): Promise<string> {
  const { repo, headRepo, branch, base } = place;
  const head = headRepo && !isSameRepo(repo, headRepo) ? `${ownerOf(headRepo)}:${branch}` : branch;
  const words = ['--head', head, '--base', base, '--title', title, '--body', body, ...(draft ? ['--draft'] : [])];
  const lines = await gh(place, ['pr', 'create', ...words]);
  return lines.findLast((line) => /^https?:\/\//.test(line)) ?? lines.join(' ');
}
