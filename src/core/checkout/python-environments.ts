import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { linkStatOf, listFolder, makeFolder, orElse, remove } from '../../data/os/files';
import { type Repoint, repointFile, textOf } from './repointing';

/**
 * After `pip install -e .`, an environment imports the project from the user's checkout, wherever it is run. A copy
 * gets a shadow of it: links to all of its packages, with the few files that name the checkout naming the copy.
 */

const NAMES_SOURCE = /\.(pth|egg-link)$|^_.*editable.*\.py$/;
const ASK_FOR_SITES = `import site, sys
print(sys.prefix, *site.getsitepackages(), *[site.USER_SITE][:bool(site.ENABLE_USER_SITE)], sep="\\n")`;

export function isVirtual(prefix: string): boolean {
  return existsSync(join(prefix, 'pyvenv.cfg'));
}

/** The folders that hold the packages of the Python at `prefix`. None, if it has no Python. */
export function sitesOf(prefix: string): string[] {
  if (!['python', 'python3'].some((name) => existsSync(join(prefix, 'bin', name)))) return [];
  const versions = listFolder(join(prefix, 'lib')).filter((name) => /^(python|pypy)\d/.test(name));
  return versions.map((name) => join(prefix, 'lib', name, 'site-packages')).filter((site) => existsSync(site));
}

/** What the PATH alone does not show, as behind pyenv: the prefix of the user's Python, and where it has packages. */
export function askPython(cwd: string): { prefix: string; sites: string[] } | undefined {
  // From 3.13 on, `-c` imports linecache, and would take the repo's file of that name.
  const env = { ...process.env, PYTHONSAFEPATH: '1' };
  const { status, stdout } = spawnSync('python3', ['-c', ASK_FOR_SITES], {
    cwd,
    env,
    encoding: 'utf8',
    timeout: 10_000,
  });
  const [prefix, ...sites] = status === 0 ? stdout.trim().split('\n') : [];
  return prefix ? { prefix, sites } : undefined;
}

function entriesOf(folder: string, isWanted: (name: string) => boolean): string[] {
  const entries = orElse(() => readdirSync(folder, { withFileTypes: true }), []);
  return entries.flatMap((entry) => (entry.isSymbolicLink() || isWanted(entry.name) ? join(folder, entry.name) : []));
}

function installsIn(site: string): string[] {
  return entriesOf(site, (name) => NAMES_SOURCE.test(name));
}

/** Whether `repoint` would change one of the editable installs in this folder of packages. */
export function leadsElsewhere(site: string, repoint: Repoint): boolean {
  return installsIn(site)
    .map(textOf)
    .some((text) => repoint(text) !== text);
}

/** Repoints the editable installs and the scripts of the environment `from`, in `to`. Both may be the same. */
export function repointEnvironment(from: string, to: string, repoint: Repoint): void {
  const scripts = entriesOf(join(from, 'bin'), () => true).filter((path) => !linkStatOf(path)?.isSymbolicLink());
  for (const path of [...sitesOf(from).flatMap(installsIn), ...scripts]) {
    repointFile(path, join(to, relative(from, path)), repoint);
  }
}

export function makeShadow(prefix: string, shadow: string, repoint: Repoint): void {
  remove(shadow);
  const linkAll = (folder: string, isLinked: (name: string) => boolean): void => {
    const destination = makeFolder(join(shadow, relative(prefix, folder)));
    for (const name of listFolder(folder).filter(isLinked)) symlinkSync(join(folder, name), join(destination, name));
  };
  linkAll(prefix, (name) => !['bin', 'lib', 'lib64', 'pyvenv.cfg', 'conda-meta'].includes(name));
  linkAll(join(prefix, 'bin'), () => true);
  for (const site of sitesOf(prefix)) linkAll(site, (name) => name !== '__pycache__');
  symlinkSync('lib', join(shadow, 'lib64'));
  const settings = isVirtual(prefix) ? readFileSync(join(prefix, 'pyvenv.cfg')) : undefined;
  writeFileSync(
    join(shadow, 'pyvenv.cfg'),
    settings ?? `home = ${join(prefix, 'bin')}\ninclude-system-site-packages = false\n`,
  );
  repointEnvironment(prefix, shadow, repoint);
}

/**
 * For a Python that a script chooses by itself, as `conda run` does, and that so has no shadow. Python runs this file
 * at its start if its folder is on PYTHONPATH.
 */
export function writeStartUp(folder: string, sources: readonly string[], copy: string): void {
  const program = `import os, sys

def moved(path):
    is_own = "site-packages" in path or path.startswith((sys.prefix + "/lib", sys.base_prefix + "/lib"))
    source = next((s for s in ${JSON.stringify(sources)} if (path + "/").startswith(s + "/")), None)
    return path if is_own or not source else ${JSON.stringify(copy)} + path[len(source):]

sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
for name in [name for name in sys.modules if name.startswith("__editable__")]:
    mapping = getattr(sys.modules[name], "MAPPING", {})
    mapping.update({package: moved(path) for package, path in mapping.items()})

# This file hides any other of its name.
own = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = own
`;
  writeFileSync(join(makeFolder(folder), 'sitecustomize.py'), program);
}
