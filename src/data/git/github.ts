import * as v from 'valibot';
import which from 'which';
import { parseJson } from '../../domain/events';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { withoutPasswords } from '../os/debug-log';
import { runCommand } from '../os/run-command';
import { withoutRepoVariables } from './git';

/** Pull requests, through the user's own `gh`. */

export interface PullRequestPlace {
  cwd: string;
  /** The branch that was pushed, and the one that it is to go into. */
  branch: string;
  base: string;
  /** Who owns the repo that it was pushed to, where that may be a fork. */
  owner?: string;
}

const TIMEOUT_SECONDS = 120;
const NO_PROMPTS = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  NO_COLOR: '1',
  CLICOLOR_FORCE: undefined,
  GH_FORCE_TTY: undefined,
};
const ListSchema = v.array(
  v.object({ url: v.string(), headRepositoryOwner: v.nullish(v.object({ login: v.optional(v.string()) })) }),
);

export function requireGh(): void {
  if (which.sync('gh', { nothrow: true })) return;
  const hint = 'Install the GitHub CLI and run `gh auth login`, or land the work with --commit.';
  throw new Refusal('gh_missing', 'gh is not on the PATH. Nothing was changed.', hint);
}

async function gh(cwd: string, args: string[]): Promise<string[]> {
  const env = { ...withoutRepoVariables(process.env), ...NO_PROMPTS };
  const request = { argv: ['gh', ...args], cwd, env, tag: crypto.randomUUID(), timeoutSeconds: TIMEOUT_SECONDS };
  const { exitCode, outcome, output } = await runCommand(request);
  const lines = lastLines(withoutPasswords(output), 10);
  if (exitCode === 0) return lines;
  const message = [`\`gh ${args.slice(0, 2).join(' ')}\` ${outcome}:`, ...lines.map((line) => `  ${line}`)].join('\n');
  throw new Refusal('gh_failed', message, 'Mend what it reports, then try again. `gh auth status` shows your log-in.');
}

/** The address of the branch's open pull request. */
export async function findPullRequest({ cwd, branch, owner }: PullRequestPlace): Promise<string | undefined> {
  const lines = await gh(cwd, ['pr', 'list', `--head=${branch}`, '--state=open', '--json=url,headRepositoryOwner']);
  const found = lines.map(parseJson).find((value) => v.is(ListSchema, value)) ?? [];
  // Other people's forks can have a branch of this name.
  const isOurs = (login = owner): boolean => !owner || login?.toLowerCase() === owner.toLowerCase();
  return found.find(({ headRepositoryOwner }) => isOurs(headRepositoryOwner?.login))?.url;
}

export async function createPullRequest(
  { cwd, branch, base, owner }: PullRequestPlace,
  message: string,
): Promise<string> {
  const [title = '', ...body] = message.split('\n');
  const head = owner ? `${owner}:${branch}` : branch;
  const lines = await gh(cwd, [
    'pr',
    'create',
    '--head',
    head,
    '--base',
    base,
    '--title',
    title,
    '--body',
    body.join('\n').trim(),
  ]);
  return lines.findLast((line) => /^https?:\/\//.test(line)) ?? lines.join(' ');
}
