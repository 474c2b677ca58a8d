import { constants, type Dirent, existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { committedNames } from '../../../data/git/commits';
import { canAccess, readRange, readText, realPath } from '../../../data/os/files';
import { routeOf } from '../../../data/os/links';
import { isAtOrUnder } from '../../../domain/checkpoint';

/**
 * Finds what the programs on the PATH need to run. It names parts of an installation and never the whole, since
 * log-ins lie beside them, as in ~/.cargo and ~/.local/share.
 */

const PROGRAM_FOLDER = /^(s?bin|\.bin|shims|libexec)$/;
const USUAL_PARTS = ['bin', 'lib', 'lib64', 'libexec', 'include'];
/** More parts, for the installations that have this entry. */
const PARTS_BY_MARK: Record<string, string[]> = {
  // pyenv, rbenv, asdf and mise
  shims: ['shims', 'libexec', 'versions', 'version', 'installs', 'plugins', 'pyenv.d', 'rbenv.d'],
  'bin/volta-shim': ['tools'],
  'bin/cargo': ['registry', 'git'],
  'pkg/tool': ['pkg', 'src', 'VERSION', 'go.env'],
  'bin/java': ['conf', 'jmods', 'release'],
  'bin/mvn': ['boot'],
  'host/fxr': ['host', 'sdk', 'shared', 'packs'],
  'pyvenv.cfg': ['pyvenv.cfg'],
  'conda-meta': ['conda-meta', 'ssl', 'x86_64-conda-linux-gnu', 'aarch64-conda-linux-gnu'],
  Cellar: ['Cellar', 'opt'],
};
const SCRIPT_BYTES = 4096;

function entriesOf(folder: string): Dirent[] {
  return canAccess(folder, constants.R_OK | constants.X_OK) && statSync(folder).isDirectory()
    ? readdirSync(folder, { withFileTypes: true })
    : [];
}

function isProgram(path: string): boolean {
  return canAccess(path, constants.X_OK) && statSync(path).isFile();
}

/** The interpreter of a script, and what it hands over to with `exec`, as shims and wrappers do. */
function startedBy(file: string): string[] {
  const text = canAccess(file, constants.R_OK) ? readRange(file, 0, SCRIPT_BYTES).toString() : '';
  if (!text.startsWith('#!')) return [];
  return text
    .split('\n')
    .filter((line) => /^#!|^\W*exec\s/.test(line))
    .map((line) => line.replace(/\$HOME|\$\{HOME\}|(?<=\s)~/g, () => homedir()))
    .map((line) => line.replaceAll('$basedir', () => dirname(file)))
    .flatMap((line) => line.match(/(?<=^#!|\s)\/[^\s"';]+|(?<=["'])\/[^"']+/g) ?? []);
}

export class Toolchains {
  readonly shown = new Set<string>();
  /** What lies among programs and is none, such as ~/bin/.env. */
  readonly covered: string[] = [];
  private readonly seen = new Set<string>();
  private readonly home = realPath(homedir());
  private readonly system: readonly string[];
  private readonly writable: readonly string[];

  /** `system` is shown anyway. Nothing in `writable` is followed. */
  constructor(folders: readonly string[], system: readonly string[], writable: readonly string[]) {
    this.system = system;
    this.writable = writable;
    for (const folder of folders) this.addFolder(folder);
  }

  /** One that is not named like a folder of programs, such as the home folder itself, gives only its programs. */
  private addFolder(folder: string): void {
    const real = this.follow(folder);
    if (!real || !this.isNew(`folder ${folder}`)) return;
    const isSystems = this.isSystems(real);
    const isWhole = PROGRAM_FOLDER.test(basename(real)) && !isAtOrUnder(this.home, real);
    if (isWhole || isSystems) this.shown.add(folder);
    if (!this.isNew(`entries ${real}`)) return;
    for (const entry of entriesOf(real)) {
      const path = join(real, entry.name);
      if (isSystems && !entry.isSymbolicLink()) continue;
      if (isProgram(path) && (isWhole || !entry.name.startsWith('.'))) this.addProgram(join(folder, entry.name));
      else if (isWhole && entry.name.startsWith('.') && !entry.isSymbolicLink()) this.covered.push(path);
    }
    if (!isSystems) this.addInstallation(isWhole ? dirname(real) : real);
  }

  private addProgram(path: string): void {
    const real = this.follow(path);
    if (!real || !statSync(real).isFile()) return;
    this.shown.add(path);
    if (this.isSystems(real) || !this.isNew(`program ${real}`)) return;
    const [packages] = /^.*?\/node_modules(?=\/)/.exec(real) ?? [];
    if (packages) this.shown.add(packages);
    else if (PROGRAM_FOLDER.test(basename(dirname(real)))) this.addFolder(dirname(real));
    else this.addUnpacked(dirname(real));
    for (const other of startedBy(real))
      if (isProgram(other) || /\.([cm]?js|py|jar)$/.test(other)) this.addProgram(other);
  }

  /** An installer unpacks each release to a folder of its own, such as ~/.local/share/TOOL/versions/1.2. */
  private addUnpacked(folder: string): void {
    const [, inData = ''] = folder.split('/.local/share/');
    if (/\/(versions?|releases?|v?\d[^/]*)(\/|$)/.test(inData)) this.shown.add(folder);
    else this.addInstallation(folder);
  }

  private addInstallation(prefix: string): void {
    if (isAtOrUnder(this.home, prefix) || !this.isNew(`installation ${prefix}`)) return;
    const has = (name: string): boolean => existsSync(join(prefix, name));
    const marked = Object.entries(PARTS_BY_MARK).flatMap(([mark, parts]) => (has(mark) ? parts : []));
    // The `lib` of a project with a `bin` on the PATH is its source. Version managers are clones too.
    if (has('.git') && !marked.length) return;
    // ~/.local/share has every program's data, where another `share` has only what was installed.
    const shared = basename(prefix) === '.local' ? [] : ['share'];
    const source = marked.length ? [] : this.committedIn(prefix);
    for (const part of [...USUAL_PARTS, ...shared, ...marked])
      if (!source.includes(part)) this.addPart(join(prefix, part));
    if (has('pyvenv.cfg')) this.addBasePython(join(prefix, 'pyvenv.cfg'));
    if (has('bin/rustup')) this.addPart(process.env.RUSTUP_HOME || join(this.home, '.rustup'));
    if (has('shims')) this.addPart(join(this.home, '.tool-versions'));
  }

  /** The entries of `folder` that a project above it has committed. A repo that is the home folder is no project. */
  private committedIn(folder: string): string[] {
    let top = folder;
    while (!isAtOrUnder(this.home, top) && !existsSync(join(top, '.git'))) top = dirname(top);
    return isAtOrUnder(this.home, top) ? [] : committedNames(folder);
  }

  /** No link leads there from a venv that was made with `--copies`. */
  private addBasePython(settings: string): void {
    const text = this.follow(settings) && canAccess(settings, constants.R_OK) ? readText(settings) : '';
    const [, folder] = /^home *= *(\/.*?)\s*$/m.exec(text ?? '') ?? [];
    if (folder) this.addFolder(folder);
  }

  private addPart(path: string): void {
    const real = this.follow(path);
    if (real && !isAtOrUnder(this.home, real)) this.shown.add(path);
  }

  /** A link that a sandbox could have made must not choose what the next one sees. */
  private follow(path: string): string | undefined {
    const route = routeOf(path);
    const places = route ? [route.real, ...route.links.map((link) => link.path)] : [];
    return places.some((place) => this.writable.some((folder) => isAtOrUnder(place, folder))) ? undefined : route?.real;
  }

  private isSystems(real: string): boolean {
    return this.system.some((folder) => isAtOrUnder(real, folder) && !isAtOrUnder(real, this.home));
  }

  private isNew(key: string): boolean {
    return this.seen.size < this.seen.add(key).size;
  }
}
