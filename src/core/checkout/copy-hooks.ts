import { cpSync, existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Origin } from '../../data/git/copy-repo';
import { hooksFolder, scriptsFolder } from '../../data/git/hooks';
import { ignoredFiles, literalPattern, untrackedAtRoot } from '../../data/git/status';
import { linkStatOf, listFolder, makeFolder, readText, realPath, statOf } from '../../data/os/files';
import { isAtOrUnder } from '../../domain/checkpoint';
import type { PreparedCopy } from './prepared-copy';
import { isFreeIn } from './provided';
import { isVirtual } from './python-environments';

/**
 * Makes a copy fit for the user's hooks to run in. Unlike a check, a hook must find what it has in their checkout: a
 * scanner that lacks its settings passes everything. The next load takes all of this out again.
 */

const HOOKS = '.mission-control-hooks';
/** It is about a commit that has landed, so it runs then, in the checkout. */
const LEFT_OUT = /^post-commit$|\.sample$/;
/** What git itself keeps in its folder. Anything else there was put there for a hook or a tool. */
const GITS_OWN =
  /^([A-Z_]+|config.*|index.*|sharedindex.*|packed-refs|shallow|objects|refs|reftable|logs|worktrees|modules|lfs|hooks|rr-cache|rebase-\w+|sequencer|gc\..*|mission-control.*|.*\.lock)$/;
const LOOKS_LIKE_SETTINGS = /^\.|\.(ya?ml|toml)$/;
const SMALL = { files: 50, bytes: 1024 * 1024 };

function isSameFile(one: string, other: string): boolean {
  return [one, other].every((path) => statOf(path)?.isFile()) && readFileSync(one).equals(readFileSync(other));
}

/** A hook that is a link may look for files beside its real one. It finds the copy's, where that is the user's too. */
function copyHooks(from: string, to: string, project: string, copy: string): void {
  makeFolder(to);
  for (const name of listFolder(from).filter((each) => !LEFT_OUT.test(each))) {
    const [source, destination] = [join(from, name), join(to, name)];
    const real = realPath(source);
    const counterpart = isAtOrUnder(real, project) ? join(copy, relative(project, real)) : real;
    if (name === '_') copyHooks(real, destination, project, copy);
    else if (counterpart === real && !isAtOrUnder(real, from)) symlinkSync(real, destination);
    else if (real !== source && isSameFile(real, counterpart)) symlinkSync(counterpart, destination);
    else if (existsSync(real)) cpSync(real, destination, { recursive: true, dereference: true });
  }
}

/**
 * They are the user's hooks as they are on disk, whatever the work does to them. They lie as deep in the copy as in the
 * checkout, since many find the project from their own path. Returns their folder.
 */
function placeHooks(copy: string, { repo, settings }: Origin): string {
  const { project, commonDir } = repo;
  const [usual, usualPlace] = [realPath(join(commonDir, 'hooks')), join(copy, '.git/hooks')];
  const folder = realPath(hooksFolder(repo, settings));
  const scripts = scriptsFolder(folder);
  const beside = relative(project, join(dirname(scripts), HOOKS));
  const isInFiles =
    isAtOrUnder(dirname(scripts), project) && !isAtOrUnder(scripts, commonDir) && isFreeIn(copy, beside);
  const place = isInFiles ? join(copy, beside) : scripts === usual ? usualPlace : join(copy, '.git', HOOKS);
  copyHooks(scripts, place, project, copy);
  // A hook in another folder may go on to the one in git's own.
  if (scripts !== usual) copyHooks(usual, usualPlace, project, copy);
  else if (place !== usualPlace) symlinkSync(place, usualPlace);
  return join(place, relative(scripts, folder));
}

function isSmall(path: string, left = { ...SMALL }): boolean {
  const stats = linkStatOf(path);
  if (stats?.isDirectory()) return listFolder(path).every((name) => isSmall(join(path, name), left));
  left.files -= 1;
  left.bytes -= stats?.size ?? 0;
  return !!(stats?.isFile() || stats?.isSymbolicLink()) && left.files >= 0 && left.bytes >= 0;
}

/** Copies those of these files and folders that are small. Returns them. */
function copySmall(from: string, paths: readonly string[], to: string): string[] {
  const small = paths.filter((path) => isFreeIn(to, path) && isSmall(join(from, path)));
  for (const path of small) cpSync(join(from, path), join(to, path), { recursive: true });
  return small;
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

/** The checkout's packages, where `setup` has installed none, and its untracked settings. Returns their paths. */
function lendFiles({ place: { path: copy }, isolation }: PreparedCopy, project: string): string[] {
  const ignored = ignoredFiles(project).map((path) => path.replace(/\/$/, ''));
  const isInstalled = (path: string): boolean => basename(path) === 'node_modules' || isVirtual(join(project, path));
  const packages = ignored.filter((path) => isInstalled(path) && statOf(join(project, path)) && isFreeIn(copy, path));
  for (const path of packages) {
    const [source, destination] = [join(project, path), join(copy, path)];
    makeFolder(dirname(destination));
    if (isVirtual(source)) symlinkSync(isolation.environmentFor(source), destination);
    else linkPackages(source, destination);
  }
  const settings = [...ignored, ...untrackedAtRoot(project)].filter((path) => LOOKS_LIKE_SETTINGS.test(basename(path)));
  return [...packages, ...copySmall(project, settings, copy)];
}

/** Only with `mayPush` do the copy's remotes have their addresses to push to. */
export function fitForHooks(copy: PreparedCopy, origin: Origin, mayPush = false): { hooks: string; lent: string[] } {
  const { repo } = origin;
  const { commonDir } = repo;
  const hooks = placeHooks(copy.place.path, origin);
  const lent = lendFiles(copy, repo.project);
  const inInfo = listFolder(join(commonDir, 'info')).filter((name) => !/^(exclude|sparse-checkout|refs)$/.test(name));
  const inGit = [
    ...listFolder(commonDir).filter((name) => !GITS_OWN.test(name)),
    ...inInfo.map((name) => `info/${name}`),
  ];
  copySmall(commonDir, inGit, copy.repo.gitDir);
  // So that a hook's `git add .` takes none of what we put there.
  const outermost = [...copy.extras.keys()].filter((path) => !copy.extras.has(dirname(path)));
  const kept = copy.suite.keep.map((path) => path.replace(/^(\.?\/)?/, '/'));
  const patterns = [HOOKS, ...kept, ...[...outermost, ...lent].map(literalPattern)];
  copy.repo.writeFile('info/exclude', [readText(join(commonDir, 'info/exclude')), ...patterns, ''].join('\n'));
  copy.repo.configure(origin, repo.objectFormat, { hooks, mayPush });
  return { hooks, lent };
}
