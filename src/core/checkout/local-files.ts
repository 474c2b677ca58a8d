import { copyFileSync, readdirSync } from 'node:fs';
import { basename, join, normalize, relative } from 'node:path';
import picomatch from 'picomatch';
import { holdsTrackedFiles } from '../../data/git/status';
import { linkStatOf, listFolder, orElse, statOf } from '../../data/os/files';
import { parentsOf } from '../../data/os/folder-view';
import type { Target } from '../../domain/agent';
import { DEFAULT_MAX_FILE_BYTES } from '../../domain/bounds';
import { isEnvFile } from './copy-extras';
import { movableVariables } from './isolation';
import { copyIncluded } from './provided';
import { isVirtual } from './python-environments';
import { aliasesOf, pathsIn, textOf } from './repointing';

/** Files of the user's checkout that no commit has, and that a worktree gets although nobody listed them. */

/** Harnesses keep packages and whole worktrees beside their settings. */
const NO_SETTINGS = /^(node_modules|worktrees|\.git)$/;

function filesUnder(project: string, path: string): string[] {
  if (NO_SETTINGS.test(basename(path))) return [];
  if (!linkStatOf(join(project, path))?.isDirectory()) return [path];
  const entries = orElse(() => readdirSync(join(project, path), { withFileTypes: true }), []);
  return entries.flatMap((entry) =>
    entry.isSocket() || entry.isFIFO() ? [] : filesUnder(project, join(path, entry.name)),
  );
}

/** The harnesses' settings among `listed`, where a folder ends in a slash. `patterns` hold in any folder. */
export function settingsAmong(project: string, listed: readonly string[], patterns: readonly string[]): string[] {
  if (!patterns.length) return [];
  const isSetting = picomatch(
    patterns.map((pattern) => `**/${pattern}`),
    { dot: true },
  );
  const folders = new Set(patterns.flatMap((pattern) => (pattern.includes('/') ? pattern.split('/', 1) : [])));
  const mayHoldOne = (path: string): boolean => path.split('/').some((part) => folders.has(part));
  const paths = listed.map((path) => path.replace(/\/$/, ''));
  const files = paths.flatMap((path) => (mayHoldOne(path) ? filesUnder(project, path) : path));
  // A link may stand for a whole folder of settings.
  return [...new Set(files)].filter((path) => isSetting(path) || folders.has(basename(path)));
}

/** What is untracked, and named by its path in a variable or an included `.env`, such as a key or a database. A folder counts as large. */
export function namedFiles(project: string, included: readonly string[]): { small: string[]; large: string[] } {
  const texts = [
    ...movableVariables().flatMap(([name, value]) => (/^(_|PATH|(OLD)?PWD)$/.test(name) ? [] : value)),
    ...included.filter(isEnvFile).map((path) => textOf(join(project, path))),
  ];
  const pattern = pathsIn([project, ...aliasesOf([project])]);
  const named = texts.flatMap((text) => [...text.matchAll(pattern)].map(([, , rest = '']) => rest.replace(/\?.*/, '')));
  const isInstalled = (path: string): boolean =>
    [path, ...parentsOf(path)].some((folder) => NO_SETTINGS.test(basename(folder)) || isVirtual(join(project, folder)));
  const files = [...new Set(named.map((rest) => relative(project, normalize(project + rest))))]
    // SQLite keeps its newest rows in a second file.
    .flatMap((path) => [path, `${path}-wal`])
    .filter((path) => path && !path.startsWith('..') && !isInstalled(path))
    .flatMap((path) =>
      listFolder(join(project, path)).length ? `${path}/` : statOf(join(project, path))?.isFile() ? path : [],
    )
    .filter((path) => !holdsTrackedFiles(project, path));
  const isLarge = (path: string): boolean =>
    path.endsWith('/') || (statOf(join(project, path.replace(/-wal$/, '')))?.size ?? 0) > DEFAULT_MAX_FILE_BYTES;
  return { small: files.filter((path) => !isLarge(path)), large: files.filter(isLarge) };
}

/** An edit to tracked settings may be meant to allow less, so a new worktree of the same commit gets it unasked. */
export function carrySettings(
  { path: root, project }: Target,
  changed: readonly string[],
  patterns: readonly string[],
): void {
  for (const file of settingsAmong(project, changed, patterns).filter((path) =>
    statOf(join(project, path))?.isFile(),
  )) {
    if (linkStatOf(join(root, file))?.isFile()) copyFileSync(join(project, file), join(root, file));
    else copyIncluded(project, [file], root);
  }
}
