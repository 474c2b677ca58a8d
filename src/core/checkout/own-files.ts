import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import type { Git } from '../../data/git/git';
import { ignoredFiles } from '../../data/git/repo';
import { logError } from '../../data/os/debug-log';
import { linkStatOf, readText } from '../../data/os/files';
import { parseJson } from '../../domain/events';

/** Tells the ignored files that an install or a build makes again from those that may be the only copy. In doubt, it keeps. */

const ALWAYS_MADE = new Set([
  ...['node_modules', 'bower_components', '.next', '.nuxt', '.svelte-kit', '.turbo', '.parcel-cache'],
  ...['.venv', '__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.tox', '.nox'],
  ...['.dart_tool', '.zig-cache', '.stack-work', 'dist-newstyle'],
]);

/** Names that people also give their own folders, each with a file that shows a tool made it. */
const MADE_IF: [name: RegExp, proof: string][] = [
  [/(^|\/)(venv|env)$/, 'pyvenv.cfg'],
  [/(^|\/)target\/(debug|release)$/, '../../Cargo.toml'],
  [/(^|\/)target\/(test-)?classes$/, '../../pom.xml'],
  [/(^|\/)vendor$/, 'composer/installed.json'],
  [/(^|\/)Pods$/, 'Manifest.lock'],
  [/(^|\/)pkg\/mod$/, 'cache/download'],
];

const COMPILED = /\.([cm]?js|css|map|d\.[cm]?ts|tsbuildinfo)$/;
const BuildsSchema = v.object({ scripts: v.object({ build: v.string() }) });
/** A folder with more files of its own is named as a whole. */
const MOST_NAMED = 20;

export interface Ignored {
  /** Folders of installed packages and build output. Each ends in a slash. */
  remade: string[];
  /** All the rest. A folder ends in a slash. */
  own: string[];
}

/** undefined for a folder that we may not read. */
function entriesOf(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    logError(`reading ${folder}`, error);
    return undefined;
  }
}

function holdsOnly(folder: string, isAllowed: (entry: Dirent) => boolean): boolean {
  const isFine = (entry: Dirent): boolean =>
    isAllowed(entry) && (!entry.isDirectory() || holdsOnly(join(folder, entry.name), isAllowed));
  return entriesOf(folder)?.every(isFine) === true;
}

function isRemade(root: string, path: string): boolean {
  const [folder, name] = [join(root, path), basename(path)];
  // A clone among the packages, as `pip install -e` makes, may have work in it.
  if (ALWAYS_MADE.has(name) || MADE_IF.some(([names, proof]) => names.test(path) && existsSync(join(folder, proof))))
    return holdsOnly(folder, (entry) => entry.name !== '.git');
  if (name !== 'dist' && name !== 'build') return false;
  const builds = v.is(BuildsSchema, parseJson(readText(join(dirname(folder), 'package.json')) ?? ''));
  return (
    builds && holdsOnly(folder, (entry) => (entry.isDirectory() ? entry.name !== '.git' : COMPILED.test(entry.name)))
  );
}

function sortFolder(root: string, path: string): Ignored {
  if (isRemade(root, path)) return { remade: [`${path}/`], own: [] };
  const entries = entriesOf(join(root, path));
  if (!entries || entries.some(({ name }) => name === '.git')) return { remade: [], own: [`${path}/`] };
  const { remade, own } = merged(
    entries.map((entry) =>
      entry.isDirectory() ? sortFolder(root, `${path}/${entry.name}`) : { remade: [], own: [`${path}/${entry.name}`] },
    ),
  );
  return { remade, own: own.length > MOST_NAMED ? [`${path}/`] : own };
}

function merged(parts: readonly Ignored[]): Ignored {
  return { remade: parts.flatMap(({ remade }) => remade), own: parts.flatMap(({ own }) => own) };
}

/** `git` works on the checkout at `root`. */
export function sortIgnored(root: string, git?: Git): Ignored {
  // git names a folder that holds only ignored files, and then those files too.
  let last: string | undefined;
  const tops = ignoredFiles(root, git).filter((path) => {
    if (last && path.startsWith(last)) return false;
    last = path.endsWith('/') ? path : undefined;
    return true;
  });
  const isFolder = (path: string): boolean =>
    path.endsWith('/') && !!linkStatOf(join(root, path.slice(0, -1)))?.isDirectory();
  return merged(
    tops.map((path) => (isFolder(path) ? sortFolder(root, path.slice(0, -1)) : { remade: [], own: [path] })),
  );
}
