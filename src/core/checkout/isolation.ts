import { existsSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, relative } from 'node:path';
import { holdsTrackedFiles } from '../../data/git/status';
import { linkStatOf, realPath, remove, stampOf, statOf } from '../../data/os/files';
import { slugOf } from '../../data/os/user-folders';
import { isAtOrUnder } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { isHarnessVariable, type Variables } from '../../domain/variables';
import { type Extras, isEnvFile, linksAmong } from './copy-extras';
import { miseTrust } from './mise';
import {
  askPython,
  isVirtual,
  leadsElsewhere,
  makeShadow,
  repointEnvironment,
  sitesOf,
  writeStartUp,
} from './python-environments';
import { aliasesOf, type FromTo, type Repoint, repointFile, repointing } from './repointing';

/** Sees to it that nothing in a copy or its variables leads back to other code of the project than the copy's own. */

interface Places {
  copy: string;
  /** A folder of ours beside it. */
  shadows: string;
  /** Every other checkout of the repo, the user's first. */
  sources: string[];
  /** Folders that may lie in a source and are no part of it, such as the workspace. */
  spared: string[];
  /** The file that has the `setup` command, for hints. */
  config: string;
}

/** These are meant to name the user's own files. */
const UNTOUCHED = /^(MISSION_CONTROL_|GIT_|(GNUPGHOME|TMPDIR|SSH_AUTH_SOCK|TMUX|MISE_TRUSTED_CONFIG_PATHS)$)/;
/** With these, direnv's hook would undo the repointed variables at a shell's first prompt. */
const DIRENV_STATE = /^DIRENV_(DIR|FILE|DIFF|WATCHES)$/;
/** Deep enough for node_modules/@scope/name and vendor/owner/name. */
const LINK_DEPTH = 2;

function linksIn(folder: string, depth: number): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return path;
    return entry.isDirectory() && depth > 1 ? linksIn(path, depth - 1) : [];
  });
}

/** The variables whose paths are to lead into a copy. */
export function movableVariables(): [name: string, value: string][] {
  const isMovable = (name: string): boolean =>
    !UNTOUCHED.test(name) && !DIRENV_STATE.test(name) && !isHarnessVariable(name);
  return Object.entries(process.env).flatMap(([name, value]) => (value && isMovable(name) ? [[name, value]] : []));
}

/** The same serves an agent's worktree. */
export class Isolation {
  private readonly places: Places;
  /** The prefixes of the Python environments that commands may use. */
  private readonly environments: string[];
  /** Those among them that import the project from a source. */
  private readonly leaking: string[];
  /** The sources, by each name that they go by. */
  private readonly names: string[];
  /** For a Python project: the folder of `writeStartUp`. */
  private readonly startUp: string | undefined;
  private readonly usersPython: ReturnType<typeof askPython>;

  /** `lines` are the commands that will run, which may name an environment by its path. */
  constructor(places: Places, lines: readonly string[], isPythonProject: boolean) {
    const [project = ''] = places.sources;
    this.places = places;
    this.names = places.sources.length ? [...places.sources, ...aliasesOf(places.sources)] : [];
    this.startUp = isPythonProject ? join(places.shadows, 'start-up') : undefined;
    this.usersPython = isPythonProject && existsSync(project) ? askPython(project) : undefined;
    const named = lines.flatMap((line) => withHome(line).match(/\/[^\s'"=:;&|()]*\/bin(?=\/)/g) ?? []);
    const folders = [...(process.env.PATH ?? '').split(delimiter), ...named].filter((path) =>
      /^\/.*\/bin\/?$/.test(path),
    );
    const usual = places.sources.slice(0, 1).flatMap((source) => [join(source, '.venv'), join(source, 'venv')]);
    const prefixes = [...folders.map(dirname), ...usual, process.env.VIRTUAL_ENV ?? [], this.usersPython?.prefix ?? []];
    this.environments = [...new Set(prefixes.flat())].filter((prefix) => sitesOf(prefix).length);
    this.leaking = this.environments.filter((prefix) => this.leaks(prefix));
  }

  /** Changes when the shadows have to be made again. */
  stamp(): string {
    return [this.startUp, ...this.leaking.flatMap(sitesOf).map((site) => site + stampOf(statOf(site)))].join();
  }

  /** Makes the shadows anew. */
  renew(): void {
    remove(this.places.shadows);
    this.makeShadows();
  }

  /** Makes those that are missing. */
  makeShadows(): void {
    if (this.startUp) writeStartUp(this.startUp, this.names, this.places.copy);
    for (const prefix of this.leaking) this.environmentFor(prefix);
  }

  /** The environment to use in place of the one at `prefix`. */
  environmentFor(prefix: string): string {
    if (!this.leaks(prefix)) return prefix;
    const shadow = this.shadowOf(prefix);
    if (!existsSync(shadow)) makeShadow(prefix, shadow, this.toCopy([[prefix, prefix], ...this.toShadow(prefix)]));
    return shadow;
  }

  /** Points what was put into the copy at the copy, or refuses. `included` files, such as CMake's, can name any path. */
  repoint(extras: Extras, included: readonly string[]): void {
    const { copy } = this.places;
    for (const prefix of environmentsAmong(extras).map((path) => join(copy, path))) {
      repointEnvironment(prefix, prefix, this.toCopy([]));
    }
    const inText = this.inText();
    const settings = [...extras.keys()].filter(isEnvFile);
    for (const file of [...included.filter((path) => extras.has(path)), ...settings].map((path) => join(copy, path))) {
      if (linkStatOf(file)?.isFile()) repointFile(file, file, inText);
    }
    for (const path of linksAmong(extras)) this.repointLink(path);
  }

  /** Refuses a Python that imports the project from a source and that no shadow can stand in for. */
  requireSoundPython(extras: Extras): void {
    const shadowed = this.leaking.flatMap(sitesOf);
    const site = this.usersPython?.sites.find(
      (path) => !shadowed.includes(path) && leadsElsewhere(path, this.toCopy([[dirname(path), dirname(path)]])),
    );
    if (!site || environmentsAmong(extras).length) return;
    throw new Refusal(
      'leads_back',
      `${site} has an editable install of your checkout, so a check would test your code and not this commit's.`,
      `Give checks an environment of their own: in ${this.places.config}, set "setup" to "python3 -m venv .venv && .venv/bin/pip install -e . pytest", and have the checks run .venv/bin/pytest.`,
    );
  }

  /** The variables that a command in the copy gets in place of ours. */
  variables(): Variables {
    const repoint = this.inText();
    const changed: Variables = {};
    for (const [name, value] of movableVariables()) if (repoint(value) !== value) changed[name] = repoint(value);
    // `uv sync` makes this environment, and would strip the user's of all that the copy's lock file lacks.
    const { UV_PROJECT_ENVIRONMENT: synced } = process.env;
    if (synced) changed.UV_PROJECT_ENVIRONMENT = this.toCopy([])(synced);
    for (const name of Object.keys(process.env)) if (DIRENV_STATE.test(name)) changed[name] = undefined;
    if (this.startUp)
      changed.PYTHONPATH = [this.startUp, changed.PYTHONPATH ?? (process.env.PYTHONPATH || [])].flat().join(delimiter);
    const folders = process.env.PATH?.split(delimiter) ?? [];
    const { prefix = '' } = this.usersPython ?? {};
    const hidden = this.leaking.includes(prefix) && !folders.includes(join(prefix, 'bin')) ? [join(prefix, 'bin')] : [];
    // Tools that the user keeps in an ignored folder still serve, where the copy has none of that name.
    const tools = folders.filter(
      (folder) => repoint(folder) !== folder && !existsSync(repoint(folder)) && this.holdsNoSource(folder),
    );
    return {
      ...changed,
      ...miseTrust(this.places.sources, this.places.copy),
      PATH: [...[...hidden, ...folders].map(repoint), ...tools].join(delimiter),
      PWD: this.places.copy,
    };
  }

  /** A command line, with each environment that it names replaced by its shadow. */
  line(text: string): string {
    const repointed = repointing(this.leaking.flatMap((prefix) => this.toShadow(prefix)))(withHome(text));
    return repointed === withHome(text) ? text : repointed;
  }

  /** For variables and settings. The user's environment still serves a copy that has none. */
  private inText(): Repoint {
    const moves = this.environments.flatMap((prefix): FromTo[] => {
      const own = this.toCopy([])(prefix);
      if (own !== prefix && isVirtual(own)) return [[prefix, own]];
      return this.leaking.includes(prefix) ? [[prefix, prefix], ...this.toShadow(prefix)] : [[prefix, prefix]];
    });
    return this.toCopy(moves);
  }

  private holdsNoSource(folder: string): boolean {
    return (
      !!statOf(folder)?.isDirectory() &&
      ![folder, ...linksIn(folder, 1)].some((path) => this.sourcePath(realPath(path)))
    );
  }

  private shadowOf(prefix: string): string {
    return join(this.places.shadows, slugOf(realPath(prefix)));
  }

  /** A Python that is not virtual keeps its own libraries, so only its programs move. */
  private toShadow(prefix: string): FromTo[] {
    const part = isVirtual(prefix) ? '' : 'bin';
    return [[join(prefix, part), join(this.shadowOf(prefix), part)]];
  }

  /** `first` are moves that come before those from a source to the copy. */
  private toCopy(first: readonly FromTo[]): Repoint {
    const { copy, spared, shadows } = this.places;
    const staying = [copy, shadows, ...spared].map((folder): FromTo => [folder, folder]);
    return repointing([...staying, ...this.names.map((name): FromTo => [name, copy]), ...first]);
  }

  private leaks(prefix: string): boolean {
    return sitesOf(prefix).some((site) => leadsElsewhere(site, this.toCopy([[prefix, prefix]])));
  }

  /** Where `real` lies in a source, if it is or holds code that git tracks there. */
  private sourcePath(real: string): string | undefined {
    const source = this.places.sources.find((folder) => isAtOrUnder(real, folder));
    const path = source && (relative(source, real) || '.');
    return source && path && existsSync(source) && holdsTrackedFiles(source, path) ? path : undefined;
  }

  private repointLink(path: string): void {
    const { copy, config } = this.places;
    const link = join(copy, path);
    const real = realPath(link);
    if (!linkStatOf(link)?.isSymbolicLink() || isAtOrUnder(real, copy)) return;
    const inSource = this.sourcePath(real);
    const shadowed = sitesOf(real).length ? this.environmentFor(real) : this.line(readlinkSync(link));
    const destination = inSource ? join(copy, inSource) : shadowed;
    if (destination !== readlinkSync(link) && destination !== link) {
      remove(link);
      symlinkSync(destination, link);
      return;
    }
    const inner = statOf(real)?.isDirectory() ? linksIn(real, LINK_DEPTH) : [];
    const leadsBack = (other: string): boolean =>
      !isAtOrUnder(realPath(other), real) && !!this.sourcePath(realPath(other));
    const culprit = inSource ? link : inner.find(leadsBack);
    if (!culprit) return;
    throw new Refusal(
      'leads_back',
      `${path} is a link to ${real}, and through it ${realPath(culprit)} would be tested in place of this commit's code.`,
      `Have "setup" in ${config} install ${basename(path)} and not link it, as "npm ci" does. With "setupInputs": ["package-lock.json"], it runs again only when that file changes.`,
    );
  }
}

function withHome(line: string): string {
  return line.replace(/(?<=^|[\s="'])(~|\$HOME|\$\{HOME\})(?=\/)/g, () => homedir());
}

function environmentsAmong(extras: Extras): string[] {
  return [...extras.keys()].filter((path) => path.endsWith('/pyvenv.cfg')).map(dirname);
}
