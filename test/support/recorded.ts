import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'shell-quote';
import { type World, write } from './world';

/** An agent that reports through `record`, whose turns are shell lines run in its target or its own folder. */
export async function recordedAgent(world: World, name: string, target?: string) {
  await world.record(name, [{ event: 'session_start' }], ...(target ? ['--target', target] : []));
  const cwd = target ?? world.dir(name);
  const begin = (...events: object[]) => world.record(name, [{ event: 'turn_start' }, ...events]);
  const end = () => world.record(name, [{ event: 'turn_end' }]);
  return {
    cwd,
    begin,
    end,
    /** A whole turn. With `named`, a tool event carries the command. */
    async turn(command: string, { named = true } = {}) {
      await begin(...(named ? [{ event: 'tool_call', tool: 'bash', input: { command } }] : []));
      sh(world, cwd, command);
      await end();
    },
    rollback: (turn: number | string, ...flags: string[]) =>
      world.json(['rollback', name, String(turn), '--yes', ...flags]),
    plan: async (turn: number | string, ...flags: string[]) =>
      (await world.json(['rollback', name, String(turn), '--dry-run', ...flags])).plan,
    undo: () => world.json(['undo', name, '--yes']),
    redo: () => world.json(['redo', name, '--yes']),
    turns: async () => (await world.json(['log', name])).turns,
    subjects: () => world.git(world.dir(name), 'log', '--reverse', '--format=%s').split('\n'),
  };
}

/** A recorded agent with a worktree of its own: a branch from the start of one that shares the project. */
export async function ownedAgent(world: World, name: string, project: string) {
  await world.record(`${name}-source`, [], '--target', project);
  const { targets } = await world.json(['branch', `${name}-source`, name]);
  return recordedAgent(world, name, targets[0]);
}

export const sh = (world: World, cwd: string, command: string) => {
  const identity = { NAME: 'Test', EMAIL: 'test@example.invalid' };
  const git = ['AUTHOR', 'COMMITTER'].flatMap((role) =>
    Object.entries(identity).map(([key, value]) => [`GIT_${role}_${key}`, value]),
  );
  return execFileSync('sh', ['-ec', command], {
    cwd,
    env: { ...world.env, ...Object.fromEntries(git) },
    encoding: 'utf8',
    stdio: 'pipe',
  });
};

/** Runs the first command of ours that a refusal's hint names. */
export function followHint(world: World, { hint }: { hint: string }) {
  const [, words] = /`mission-control ([^`]+)`/.exec(hint);
  return world.json([...parse(words).map(String), '--yes']);
}

export const actionsOf = (plan) => Object.fromEntries(plan.files.map(({ path, action }) => [path, action]));

/** An environment whose `git` runs the shell lines `before` first. `$n` counts its calls from 1. */
export function interceptGit(world: World, before: string) {
  const folder = join(world.base, `git-${Math.random().toString(36).slice(2)}`);
  const real = sh(world, world.base, 'command -v git').trim();
  write(folder, {
    git: `#!/bin/sh\necho >> "${folder}/calls"\nn=$(wc -l < "${folder}/calls")\nfor verb; do case $verb in -*|*=*) ;; *) break;; esac; done\n${before}\nexec "${real}" "$@"\n`,
  });
  chmodSync(join(folder, 'git'), 0o755);
  return { PATH: `${folder}:${world.env.PATH}` };
}

/** An agent, one turn in, whose target holds a submodule, a clone and a repo with no commit. */
export async function agentAmongNestedRepos(world: World) {
  const [repo, library] = [world.repo(), world.repo({ 'lib.txt': 'l\n' }, 'library')];
  sh(
    world,
    repo,
    `git -c protocol.file.allow=always submodule -q add ${library} sub; git commit -qm sub; git clone -q ${library} clone`,
  );
  const agent = await recordedAgent(world, 'a', repo);
  await agent.turn('git init -q unborn; echo x > unborn/x; echo two > a.txt');
  return agent;
}
