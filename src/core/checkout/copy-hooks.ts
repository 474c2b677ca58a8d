import { cpSync, existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Origin } from '../../data/git/copy-repo';
import { hooksFolder, scriptsFolder } from '../../data/git/hooks';
import { ignoredFiles } from '../../data/git/repo';
import { literalPattern } from '../../data/git/untracked';
import { makeFolder, readText, realPath, statOf } from '../../data/os/files';
import { isAtOrUnder } from '../../domain/checkpoint';
import type { PreparedCopy } from './prepared-copy';
import { isFreeIn } from './provided';
import { isVirtual } from './python-environments';

/** Makes a copy fit for the user's hooks to run in. The next load takes all of this out again. */

const HOOKS = '.mission-control-hooks';

function isSameFile(one: string, other: string): boolean {
  return [one, other].every((path) => statOf(path)?.isFile()) && readFileSync(one).equals(readFileSync(other));
}

/** A hook that is a link may look for files beside its real one. It finds the copy's, where that is the user's too. */
function copyHooks(from: string, to: string, project: string, copy: string): void {
  makeFolder(to);
  for (const entry of readdirSync(from, { withFileTypes: true }).filter(({ name }) => !name.endsWith('.sample'))) {
    const [real, destination] = [realPath(join(from, entry.name)), join(to, entry.name)];
    const counterpart = isAtOrUnder(real, project) ? join(copy, relative(project, real)) : real;
    if (entry.isSymbolicLink() && isSameFile(real, counterpart)) symlinkSync(counterpart, destination);
    else if (existsSync(real)) cpSync(real, destination, { recursive: true, dereference: true });
  }
}

/**
 * They are the user's hooks as they are on disk, whatever the work does to them. They lie as deep in the copy as in the
 * checkout, since many find the project from their own path. Returns their folder.
 */
function placeHooks({ place: { path: copy } }: PreparedCopy, { repo, settings }: Origin): string {
  const folder = hooksFolder(repo, settings);
  const scripts = scriptsFolder(folder);
  const isInGit = isAtOrUnder(scripts, repo.commonDir);
  if (!statOf(scripts)?.isDirectory() || !(isInGit || isAtOrUnder(dirname(scripts), repo.project))) return folder;
  const beside = relative(repo.project, join(dirname(scripts), HOOKS));
  const place = join(copy, !isInGit && isFreeIn(copy, beside) ? beside : join('.git', isInGit ? 'hooks' : HOOKS));
  copyHooks(scripts, place, repo.project, copy);
  return join(place, relative(scripts, folder));
}

/** Links each package. A relative link stays one, so a package of the workspace is the copy's own. */
function linkPackages(from: string, to: string): void {
  makeFolder(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, destination] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory() && /^(@|\.bin$)/.test(entry.name)) linkPackages(source, destination);
    else symlinkSync(entry.isSymbolicLink() ? readlinkSync(source) : source, destination);
  }
}

/** With no `setup` to install packages, hooks get those of the user's checkout. Returns their paths. */
function lendPackages({ place: { path: copy }, isolation }: PreparedCopy, project: string): string[] {
  const isInstalled = (path: string): boolean => basename(path) === 'node_modules' || isVirtual(join(project, path));
  const folders = ignoredFiles(project).map((path) => path.replace(/\/$/, ''));
  const lent = folders.filter((path) => isInstalled(path) && statOf(join(project, path)) && isFreeIn(copy, path));
  for (const path of lent) {
    const [source, destination] = [join(project, path), join(copy, path)];
    makeFolder(dirname(destination));
    if (isVirtual(source)) symlinkSync(isolation.environmentFor(source), destination);
    else linkPackages(source, destination);
  }
  return lent;
}

/** Returns the folder of the hooks. Only with `mayPush` do the copy's remotes have their addresses to push to. */
export function fitForHooks(copy: PreparedCopy, origin: Origin, mayPush = false): string {
  const { repo } = origin;
  const hooks = placeHooks(copy, origin);
  const lent = copy.suite.setup ? [] : lendPackages(copy, repo.project);
  // So that a hook's `git add .` takes none of what we put there.
  const outermost = [...copy.extras.keys()].filter((path) => !copy.extras.has(dirname(path)));
  const patterns = [HOOKS, ...[...outermost, ...lent].map(literalPattern)];
  copy.repo.writeFile('info/exclude', [readText(join(repo.commonDir, 'info/exclude')), ...patterns, ''].join('\n'));
  copy.repo.configure(origin, repo.objectFormat, { hooks, mayPush });
  return hooks;
}
