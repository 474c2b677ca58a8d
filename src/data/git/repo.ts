import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { quote } from 'shell-quote';
import type { Target } from '../../domain/agent';
import { isAtOrUnder, type TreeState } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { linkStatOf, realPath, statOf } from '../os/files';
import { slugOf } from '../os/user-folders';
import { findCommonDir, mainCheckoutOf } from './bare-layout';
import { privateGit, tryGit, userGit } from './git';
import { readLooseHead } from './loose-objects';

type Repo = Pick<Target, 'path' | 'gitDir' | 'commonDir' | 'objectFormat'>;
type Head = Pick<TreeState, 'head' | 'branch'>;

const UNFINISHED = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/** The git working tree that holds `folder`. */
export function findRepo(folder: string): Repo | null {
  if (!statOf(folder)?.isDirectory()) return null;
  const facts = ['--show-toplevel', '--git-dir', '--git-common-dir', '--show-object-format'];
  const result = tryGit(folder, ['rev-parse', '--path-format=absolute', ...facts]);
  const [path, gitDir, commonDir, objectFormat] = result.text.split('\n');
  if (result.code !== 0 || !path || !gitDir || !commonDir || !objectFormat) return null;
  return { path, gitDir, commonDir: realPath(commonDir), objectFormat };
}

/** As `findRepo`, but from a bare repo, a git folder or the folder around them it gives the repo's main checkout. */
export function findCheckout(folder: string): Repo | null {
  const here = findRepo(folder);
  const commonDir = here ? undefined : findCommonDir(folder);
  const main = commonDir && mainCheckoutOf(commonDir);
  return main ? findRepo(main) : here;
}

/** For a folder in which no repo was found: passes on git's own error, if there is one that git would not open. */
export function refuseUnopened(folder: string): void {
  if (!statOf(folder)?.isDirectory()) return;
  const { code, stderr } = tryGit(folder, ['rev-parse', '--git-dir']);
  if (!code || stderr.includes('not a git repository (or any')) return;
  throw new Refusal('git_failed', `git cannot work in ${folder}: ${stderr}`, 'Mend what git reports, then try again.');
}

function refuseBare(commonDir: string): never {
  const branch = tryGit(commonDir, ['symbolic-ref', '-q', '--short', 'HEAD']).text || 'HEAD';
  const add = quote(['git', '-C', commonDir, 'worktree', 'add', join(dirname(commonDir), branch), branch]);
  throw new Refusal(
    'bad_target',
    `${commonDir} is a bare repo with no checkout, so an agent's work could not be merged anywhere.`,
    `Make one with \`${add}\`, then try again.`,
  );
}

/** Describes the repo at `folder` as a shared target, or says why it cannot be one. */
export function inspectTarget(folder: string): Target {
  const tooWide = (path: string): void => {
    if (!isAtOrUnder(realPath(homedir()), path)) return;
    throw new Refusal(
      'target_too_wide',
      `${path} is or holds your home folder. Every checkpoint would copy it, and a rollback could reach all of it.`,
      "Name the project's own repo with --target.",
    );
  };
  tooWide(realPath(folder));
  const repo = findCheckout(folder);
  if (!repo) {
    const commonDir = findCommonDir(folder);
    if (commonDir) refuseBare(commonDir);
    refuseUnopened(folder);
    throw new Refusal(
      'bad_target',
      `${resolve(folder)} ${existsSync(folder) ? 'is not in a git working tree' : 'does not exist'}.`,
      'A target is a git checkout. Check the path, or run `git init` and commit there.',
    );
  }
  tooWide(repo.path);
  const excludes = tryGit(repo.path, ['config', '--path', 'core.excludesFile']).text;
  const excludesFile = excludes ? resolve(repo.path, excludes) : null;
  return {
    ...repo,
    project: repo.path,
    owned: false,
    store: slugOf(repo.commonDir, 'repo'),
    excludesFile,
    branches: [],
  };
}

export function readHead(path: string): Head {
  const result = tryGit(path, ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD']);
  if (result.code !== 0) return {};
  const [head, ref] = result.text.split('\n');
  return { head, branch: ref?.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : undefined };
}

export function requireCommit({ path }: Repo): string {
  const { head } = readHead(path);
  if (head) return head;
  throw new Refusal('no_commit', `${path} has no commit yet.`, 'Make a first commit there, then try again.');
}

export function isPresent({ path, gitDir }: Repo): boolean {
  return existsSync(join(path, '.git')) && existsSync(gitDir);
}

export function requirePresent(repo: Repo): void {
  if (isPresent(repo)) return;
  throw new Refusal(
    'target_missing',
    `The target ${repo.path} was moved or deleted, or its repo was.`,
    'If it was moved, run `mission-control doctor --fix` in the repo at its new place. Or put it back, then try again.',
  );
}

export function unfinishedOperation({ gitDir }: Repo): string | undefined {
  return Object.entries(UNFINISHED).find(([file]) => existsSync(join(gitDir, file)))?.[1];
}

export function requireAtRest(repo: Repo): void {
  requirePresent(repo);
  const operation = unfinishedOperation(repo);
  if (!operation) return;
  throw new Refusal(
    'target_busy',
    `${repo.path} is in the middle of a ${operation}.`,
    `Finish it, or run \`git ${operation} --abort\` there, then try again.`,
  );
}

/** A commit would go on the one that git is probing, and be on no branch once the search ends. */
export function requireNoBisect({ path, gitDir }: Repo): void {
  if (!existsSync(join(gitDir, 'BISECT_START'))) return;
  throw new Refusal(
    'target_busy',
    `${path} is in the middle of a git bisect. Nothing was changed.`,
    'Finish it, and run `git bisect reset` there. Then try again.',
  );
}

/** An empty repo in `folder`, with no hooks. */
export function makeRepo(folder: string): void {
  userGit(folder)(['init', '-q', '--template=']);
}

/** An empty repo at `path` that can take in commits with such an id. */
export function makeRepoFor(path: string, commit: string): void {
  userGit(dirname(path))(['init', '-q', `--object-format=${commit.length > 40 ? 'sha256' : 'sha1'}`, '--', path]);
}

/** Makes `folder` a repo with these settings, whose branch main has one commit of its files. */
export function makeRepoOfFiles(folder: string, settings: Record<string, string>, message: string): void {
  const git = privateGit(folder, {});
  git(['init', '-q', '--template=', '--initial-branch=main']);
  for (const setting of Object.entries(settings)) git(['config', ...setting]);
  git(['add', '--all']);
  git(['commit', '-q', '-m', message]);
}

/** As `readHead`, but with no git process where plain files tell it. */
export function headOf({ path, gitDir, commonDir }: Repo): Head {
  // A HEAD that is a symlink would look detached.
  const loose = linkStatOf(join(gitDir, 'HEAD'))?.isFile() && readLooseHead(gitDir, commonDir);
  if (!loose) return readHead(path);
  return { head: loose.id, branch: loose.ref === 'HEAD' ? undefined : loose.ref.slice('refs/heads/'.length) };
}
