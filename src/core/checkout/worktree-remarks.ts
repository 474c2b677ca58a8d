import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { quote } from 'shell-quote';
import { findHook, hooksFolder } from '../../data/git/hooks';
import { Settings } from '../../data/git/settings';
import { ignoredFiles } from '../../data/git/status';
import { linkStatOf, realPath } from '../../data/os/files';
import { configPath } from '../../data/store/config';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { listSome } from '../../domain/text';
import type { Variables } from '../../domain/variables';
import { movableVariables } from './isolation';
import { isTrustedByMise } from './mise';

/** Sentences on what a new worktree lacks, or still shares with the user's checkout. */

/** What tools leave behind, and no work depends on. */
const LITTER = /(\.DS_Store|\.(log|py[co]|sw.|o|d|tsbuildinfo|pid|bak|orig|tmp)|~|\.\w+cache|\.coverage)$/;

/** We do not run this hook, since that would run the project's code unasked. */
export function remarksOnHook(root: string, repo: Target, setup: string | undefined): string[] {
  if (setup?.includes('post-checkout')) return [];
  const hook = findHook(hooksFolder(repo, new Settings(repo.project)), 'post-checkout');
  if (!hook) return [];
  // The arguments are those that git gives it after `git worktree add`.
  const line = `${quote([hook])} ${'0'.repeat(40)} $(git rev-parse HEAD) 1`;
  return [
    `Your post-checkout hook is not run in its worktree. To run it, add \`${line}\` to the "setup" command in ${configPath(root)}.`,
  ];
}

/** After a `setup`, a folder that is still lacking is taken for a cache or a build. */
export function remarksOnIgnored(
  project: string,
  path: string,
  wasSetUp = false,
  ignored = ignoredFiles(project),
): string[] {
  const matters = (file: string): boolean => !LITTER.test(file) && !(wasSetUp && file.endsWith('/'));
  const lacking = ignored.filter((file) => matters(file) && !linkStatOf(join(path, file)));
  if (!lacking.length) return [];
  const cure = wasSetUp
    ? ''
    : ', or give it a "setup" command such as "npm ci": `mission-control config init` proposes both';
  return [`Its worktree lacks the ignored ${listSome(lacking, 5)}. Name files to copy in .worktreeinclude${cure}.`];
}

export function remarksOnLinks({ path, project }: Target, links: readonly string[]): string[] {
  const isIn = (folder: string, link: string): boolean => isAtOrUnder(realPath(join(path, link)), folder);
  const dangling = links.filter((link) => !existsSync(join(path, link)) && existsSync(join(project, link)));
  const leadingBack = links.filter((link) => isIn(project, link) && !isIn(path, link));
  return [
    ...(dangling.length ? [`In its worktree, the link ${listSome(dangling, 5)} leads nowhere.`] : []),
    ...(leadingBack.length ? [`In its worktree, the link ${listSome(leadingBack, 5)} leads into your checkout.`] : []),
  ];
}

/** `changed` is what the worktree's commands get in place of our variables. */
export function remarksOnVariables(root: string, { path, project }: Target, changed: Variables): string[] {
  const isUsers = (folder: string): boolean =>
    isAtOrUnder(folder, project) &&
    !isAtOrUnder(folder, path) &&
    !isAtOrUnder(folder, root) &&
    !folder.includes('/.git/');
  const staying = movableVariables().flatMap(([name, value]) => {
    const folder = (changed[name] ?? value).split(delimiter).find(isUsers);
    return folder && name !== '_' ? `${name} (${folder})` : [];
  });
  const distrusted = isTrustedByMise(project) === false;
  return [
    ...(staying.length
      ? [`Its worktree has no such tools of its own, so it still uses yours: ${listSome(staying, 5)}.`]
      : []),
    ...(distrusted
      ? ['mise does not trust your checkout, and so not its worktree. Run `mise trust` in your checkout.']
      : []),
  ];
}
