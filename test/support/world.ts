import { execFileSync, spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { endLeftRunning } from './left-running';

export const CLI = resolve(import.meta.dirname, '../../bin/mission-control.js');

type Options = { input?: string | Buffer; env?: Record<string, string | undefined>; cwd?: string };

export function write(root: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
}

/** The file's text, or null where there is none. */
export const read = (...path: string[]) =>
  fs.existsSync(join(...path)) ? fs.readFileSync(join(...path), 'utf8') : null;

export const jsonLines = (...path: string[]) =>
  (read(...path) ?? '')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Every file and link under `root` with its mode and bytes, for comparing two moments. */
export function listing(root: string, skip = /(^|\/)\.git$|^(audit\.jsonl|state\.json)$/, under = '') {
  const found: Record<string, string> = {};
  for (const name of fs.readdirSync(join(root, under))) {
    const path = join(under, name);
    if (skip.test(path)) continue;
    const stats = fs.lstatSync(join(root, path));
    if (stats.isDirectory()) Object.assign(found, listing(root, skip, path));
    else if (stats.isSymbolicLink()) found[path] = `link ${fs.readlinkSync(join(root, path))}`;
    else found[path] = `${(stats.mode & 0o777).toString(8)} ${fs.readFileSync(join(root, path), 'latin1')}`;
  }
  return found;
}

export function isRunning(pid: number) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch {
    return false;
  }
}

/**
 * A scratch home with an empty environment, in which the built command runs as a user would run it.
 * When the test ends, its agents are stopped, its other processes are killed, and all of it is removed.
 */
export function makeWorld(extraEnv: Record<string, string> = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mc-test-')));
  const [home, workspace, tmp] = ['home', 'ws', 'tmp'].map((name) => join(base, name));
  for (const folder of [home, tmp]) fs.mkdirSync(folder);
  const env: Record<string, string> = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: tmp,
    LANG: 'C.UTF-8',
    PI_WORKSPACE_ROOT: workspace,
    ...extraEnv,
  };

  function start(argv: string[], options: Options = {}) {
    const child = spawn(argv[0], argv.slice(1), { cwd: options.cwd ?? base, env: { ...env, ...options.env } });
    child.stdin.on('error', () => undefined);
    const text = async (stream) => Buffer.concat(await stream.toArray()).toString();
    const closed = new Promise<number | null>((done) => child.on('close', done));
    const result = Promise.all([closed, text(child.stdout), text(child.stderr)]);
    return { child, done: result.then(([code, stdout, stderr]) => ({ code, stdout, stderr })) };
  }

  function exec(argv: string[], options: Options = {}) {
    const { child, done } = start(argv, options);
    child.stdin.end(options.input);
    return done;
  }

  const run = (args: string[], options?: Options) => exec([process.execPath, CLI, ...args], options);

  /** Runs a command that must succeed, and gives its JSON. */
  async function json(args: string[], options?: Options) {
    const { code, stdout, stderr } = await run(['--json', ...args], options);
    if (code !== 0) throw new Error(`${args.join(' ').slice(0, 200)} ended with ${code}: ${stdout}${stderr}`);
    return JSON.parse(stdout);
  }

  /** Runs a command that must fail, and gives its error with the exit status. */
  async function refusal(args: string[], options?: Options) {
    const { code, stdout } = await run(['--json', ...args], options);
    if (code === 0) throw new Error(`${args.join(' ').slice(0, 200)} succeeded: ${stdout}`);
    return { ...JSON.parse(stdout).error, exit: code };
  }

  const git = (cwd: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trimEnd();

  function repo(files: Record<string, string | Buffer> = { 'a.txt': 'one\n' }, name = 'project') {
    const path = join(base, name);
    write(path, files);
    git(path, 'init', '-q', '-b', 'main');
    git(path, 'add', '-A');
    git(path, 'commit', '-qm', 'First');
    return path;
  }

  let stopping: Promise<unknown> | undefined;
  /** For clean-ups. Several of them need the agents stopped, and the first one does it. */
  const stopAgents = () => (stopping ??= run(['stop', '--all']));

  const cleanups: (() => unknown)[] = [];
  onTestFinished(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
    const supervised = (name) => fs.existsSync(join(workspace, 'agents', name, '.git/mission-control/bin'));
    const agents = join(workspace, 'agents');
    await endLeftRunning(base, () => fs.existsSync(agents) && fs.readdirSync(agents).some(supervised) && stopAgents());
    // A user who is not root cannot empty a read-only folder.
    if (process.getuid()) spawnSync('chmod', ['-R', 'u+rwX', base]);
    fs.rmSync(base, { recursive: true, force: true, maxRetries: 10 });
  });

  return {
    base,
    home,
    workspace,
    env,
    start,
    exec,
    run,
    json,
    refusal,
    git,
    repo,
    stopAgents,
    /** Runs before the world is removed, last one first. */
    onCleanup: (cleanup: () => unknown) => cleanups.push(cleanup),
    dir: (name: string) => join(workspace, 'agents', name),
    events: (name: string) => jsonLines(workspace, 'agents', name, 'audit.jsonl'),
    agent: async (name: string) => (await json(['status'])).agents.find((agent) => agent.name === name),
    configure: (config: object) => write(workspace, { 'config.json': JSON.stringify(config) }),
    record: (name: string, events: object[], ...args: string[]) =>
      json(['record', name, ...args], { input: events.map((event) => `${JSON.stringify(event)}\n`).join('') }),
  };
}

export type World = ReturnType<typeof makeWorld>;
