import { checksIn, managerOf, scriptsIn } from './package-scripts';
import { PORT, type Proposer, type RepoFiles } from './repo-files';

const LOCK_FILES: Record<string, string[]> = {
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
};
const SETTINGS = ['package.json', '.npmrc', '.yarnrc.yml', 'patches'];

/** These servers do not read PORT, or a script gives them a port that comes before it. */
const TAKES_PORT_FLAG =
  /^(\w+=\S* +|cross-env +|npx +)*(vite|next|astro|nux[ti]|ng|webpack(-dev-server)?|wrangler|parcel|gatsby|docusaurus|vitepress|storybook|react-router|expo|eleventy|http-server|vue-cli-service)( |$)/;

/** These serve nothing, and refuse a port. */
const ONLY_BUILDS = /\b(vite|ng|vue-cli-service|parcel) +build\b|(^| )webpack( (?!.*\bserve\b)|$)/;

function installOf(manager: string, files: RepoFiles, isLocked: boolean): string {
  if (manager === 'npm') return isLocked ? 'npm ci' : 'npm install --no-package-lock';
  const isBerry = manager === 'yarn' && files.text('yarn.lock').includes('__metadata:');
  return `${manager} install${isLocked ? (isBerry ? ' --immutable' : ' --frozen-lockfile') : ''}`;
}

function devOf(manager: string, scripts: Record<string, string>): string | undefined {
  const servers = /\b(electron|react-native)\b/;
  const name = ['dev', 'develop', 'serve', 'start'].find((each) => scripts[each] && !servers.test(scripts[each]));
  if (!name) return undefined;
  // Further arguments go to the last command of a script.
  const last = scripts[name]?.split(/[&;|]/).at(-1)?.trim() ?? '';
  const program = ONLY_BUILDS.test(last) ? undefined : TAKES_PORT_FLAG.exec(last)?.[2];
  const flags = program
    ? `${manager === 'npm' ? ' --' : ''} --port ${PORT}${program === 'vite' ? ' --strictPort' : ''}`
    : '';
  return `${manager} run ${name}${flags}`;
}

export const proposeNode: Proposer = (files) => {
  if (!files.has('package.json')) return undefined;
  const text = files.text('package.json');
  const shared = Object.values(LOCK_FILES).flatMap((names) => names.filter((name) => files.tracks(name)));
  // The team's lock file comes before one that only this user has.
  const telling = shared.length ? shared : files.names;
  const [manager, scripts] = [managerOf(text, telling), scriptsIn(text)];
  const locks = LOCK_FILES[manager]?.filter((name) => shared.includes(name)) ?? [];
  const hooks = ['preinstall', 'install', 'postinstall', 'prepare'].flatMap((name) => scripts[name] || []);
  const isMonorepo = files.has('pnpm-workspace.yaml') || /"workspaces"\s*:|"file:/.test(text);
  // An install that builds or generates code depends on more than these files.
  const mayBuild =
    isMonorepo ||
    /"(@prisma\/client|prisma)"\s*:/.test(text) ||
    hooks.some((line) => !/^(husky( install)?|patch-package)$/.test(line));
  const hasPackages = locks.length > 0 || isMonorepo || hooks.length > 0 || /[dD]ependencies"\s*:\s*\{\s*"/.test(text);
  return {
    setup: hasPackages ? installOf(manager, files, locks.length > 0) : undefined,
    setupInputs: mayBuild ? undefined : [...locks, ...SETTINGS.filter((name) => files.has(name))],
    checks: checksIn(text, telling),
    dev: devOf(manager, scripts),
  };
};
