import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { ignoredFiles } from '../../data/git/status';
import { orLog } from '../../data/os/debug-log';
import { linkStatOf, readText } from '../../data/os/files';
import { parseJson } from '../../domain/events';

/** Tells the ignored files that an install or a build makes again from those that may be the only copy. In doubt, it keeps. */

const CACHES = new Set([
  ...['bower_components', '.next', '.nuxt', '.svelte-kit', '.turbo', '.parcel-cache'],
  ...['__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.tox', '.nox'],
  ...['.dart_tool', '.zig-cache', '.stack-work', 'dist-newstyle'],
]);

/** Whether the tool made this entry at the top of its folder. */
type Layout = (entry: Dirent, folder: string) => boolean;

const DOCUMENT = /\.(md|txt|pdf|csv|tsv|xlsx?|jsonl|parquet|ipynb|sql|sqlite3?|db|env|patch)$/i;
const IN_VENV = /^(bin|etc|include|lib|lib64|man|share|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock)$/;
const CARGO_FOLDER = /^(build|deps|examples|incremental|\.fingerprint|.+\.dSYM)$/;
const CARGO_FILE = /^[^.]+$|^\.cargo-|\.(a|d|dylib|rlib|rmeta|so|wasm)$/;

const packages: Layout = (entry) => entry.isDirectory() || !DOCUMENT.test(entry.name);
const venv: Layout = ({ name }) => IN_VENV.test(name);
const cargo: Layout = (entry) => (entry.isDirectory() ? CARGO_FOLDER : CARGO_FILE).test(entry.name);
const composer: Layout = ({ name }, folder) =>
  /^(bin|composer|autoload\w*\.php)$/.test(name) ||
  readText(join(folder, 'composer/installed.json'))?.replaceAll('\\/', '/').includes(`"${name}/`) === true;

/** Where people also give a folder of their own that name, `proof` is a file that shows a tool made it. */
const TOOL_FOLDERS: { names: RegExp; proof?: string; layout?: Layout }[] = [
  { names: /(^|\/)node_modules$/, layout: packages },
  { names: /(^|\/)\.venv$/, layout: venv },
  { names: /(^|\/)(venv|env)$/, proof: 'pyvenv.cfg', layout: venv },
  { names: /(^|\/)target\/(debug|release)$/, proof: '../../Cargo.toml', layout: cargo },
  { names: /(^|\/)target\/(test-)?classes$/, proof: '../../pom.xml' },
  { names: /(^|\/)vendor$/, proof: 'composer/installed.json', layout: composer },
  { names: /(^|\/)Pods$/, proof: 'Manifest.lock', layout: packages },
  { names: /(^|\/)pkg\/mod$/, proof: 'cache/download' },
];

const COMPILED = /\.(([cm]?js|css|d\.[cm]?ts)(\.map)?|tsbuildinfo)$/;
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
  return orLog(`reading ${folder}`, () => readdirSync(folder, { withFileTypes: true }));
}

function holdsOnly(folder: string, isAllowed: (entry: Dirent) => boolean): boolean {
  const isFine = (entry: Dirent): boolean =>
    isAllowed(entry) && (!entry.isDirectory() || holdsOnly(join(folder, entry.name), isAllowed));
  return entriesOf(folder)?.every(isFine) === true;
}

/** A clone among the packages, as `pip install -e` makes, may have work in it. */
function holdsNoRepo(folder: string): boolean {
  return holdsOnly(folder, (entry) => entry.name !== '.git');
}

function isBuildOutput(folder: string): boolean {
  if (!/^(dist|build)$/.test(basename(folder))) return false;
  const builds = v.is(BuildsSchema, parseJson(readText(join(dirname(folder), 'package.json')) ?? ''));
  return (
    builds && holdsOnly(folder, (entry) => (entry.isDirectory() ? entry.name !== '.git' : COMPILED.test(entry.name)))
  );
}

function sortFolder(root: string, path: string): Ignored {
  const folder = join(root, path);
  const entries = entriesOf(folder);
  if (!entries || entries.some(({ name }) => name === '.git')) return { remade: [], own: [`${path}/`] };
  const tool = TOOL_FOLDERS.find(({ names, proof = '.' }) => names.test(path) && existsSync(join(folder, proof)));
  const isTools = (!!tool || CACHES.has(basename(path))) && holdsNoRepo(folder);
  const isMade = (entry: Dirent): boolean => isTools && (tool?.layout?.(entry, folder) ?? true);
  if (isTools ? entries.every(isMade) : isBuildOutput(folder)) return { remade: [`${path}/`], own: [] };
  const { remade, own } = merged(
    entries.map((entry): Ignored => {
      const inner = `${path}/${entry.name}`;
      if (!entry.isDirectory()) return { remade: [], own: [inner] };
      return isMade(entry) ? { remade: [`${inner}/`], own: [] } : sortFolder(root, inner);
    }),
  );
  return { remade, own: own.length > MOST_NAMED ? [`${path}/`] : own };
}

function merged(parts: readonly Ignored[]): Ignored {
  return { remade: parts.flatMap(({ remade }) => remade), own: parts.flatMap(({ own }) => own) };
}

export function sortIgnored(root: string, ignored = ignoredFiles(root)): Ignored {
  // git names a folder that holds only ignored files, and then those files too.
  let last: string | undefined;
  const tops = ignored.filter((path) => {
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
