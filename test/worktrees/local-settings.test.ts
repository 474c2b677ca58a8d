import { chmodSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, write } from '../support/world';
import { makeProject } from './support';

test("with a setup command, a worktree still gets the harnesses' local settings, and they never land", async () => {
  const ignored = 'CLAUDE.local.md\n.claude/\nsecret.key\n';
  const project = makeProject({ '.gitignore': ignored, 'opencode.json': '{}', 'pkg/a.txt': '' });
  const settings = {
    'pkg/CLAUDE.local.md': 'ignored\n',
    '.claude/commands/go.md': 'in an ignored folder\n',
    '.codex/config.toml': '# untracked\n',
    'opencode.json': '{"permission": "deny"}',
  };
  write(project.cwd, { ...settings, '.claude/worktrees/other/CLAUDE.md': '', 'secret.key': '' });
  await project.trust({ setup: 'true' });
  const { worktree, remarks } = await project.spawn('a');
  for (const [path, text] of Object.entries(settings)) expect(read(worktree, path), path).toBe(text);
  expect(existsSync(join(worktree, '.claude/worktrees'))).toBe(false);
  expect(remarks.join()).toContain('lacks the ignored secret.key');
  write(worktree, { 'copy.md': settings['pkg/CLAUDE.local.md'] });
  const { plan } = await project.json(['merge', 'a', '--commit', '--dry-run']);
  expect(plan.files.map(({ path }) => path)).toEqual(['notes/turn-0.md']);
});

test('untracked settings do not land under another name, and do land once the agent edits them', async () => {
  const project = makeProject();
  write(project.cwd, { '.mcp.json': '{"token": "mine"}', 'CLAUDE.md': 'Be brief.\n' });
  const { worktree } = await project.spawn('a');
  write(worktree, { 'backup.json': '{"token": "mine"}', 'CLAUDE.md': 'Be briefer.\n' });
  const { plan } = await project.json(['merge', 'a', '--dry-run']);
  expect(plan.files.map(({ path }) => path)).toEqual(['CLAUDE.md', 'notes/turn-0.md']);
});

test("no variable leads the agent, its setup or a check into the user's checkout", async () => {
  const project = makeProject({
    '.gitignore': '.env\n*.db\ndata\n.venv\n',
    '.worktreeinclude': '.env\n',
    'bin/tool': '',
  });
  const { cwd, world } = project;
  write(cwd, { 'dev.db': 'mine\n', '.env': `LOGS=${cwd}/logs\n`, 'data/rows': '' });
  write(cwd, { '.venv/pyvenv.cfg': '', '.venv/bin/python': '', '.venv/lib/python3.12/site-packages/a.py': '' });
  const direnv = {
    DATA: `${cwd}/data`,
    UV_PROJECT_ENVIRONMENT: `${cwd}/.venv`,
    DATABASE: `${cwd}/dev.db`,
    PATH: `${cwd}/bin:${world.env.PATH}`,
    DIRENV_DIR: `-${cwd}`,
    OLDPWD: cwd,
  };
  await project.trust({ setup: 'echo setup >> $DATABASE', checks: { test: 'echo check >> $DATABASE' } });
  const { worktree, env, remarks } = await project.variablesOfAgent('a', direnv);
  expect(Object.entries(env).filter(([, value]) => String(value).includes(cwd))).toEqual([]);
  expect(read(env.DATABASE)).toBe('mine\nsetup\n');
  expect(read(worktree, '.env')).toBe(`LOGS=${worktree}/logs\n`);
  expect(remarks.join()).toContain('A variable names data/,');
  await project.json(['check', 'a'], direnv);
  expect(read(cwd, 'dev.db')).toBe('mine\n');
});

test("a harness's own folder stays where the user's variable has it", async () => {
  const project = makeProject();
  const home = join(project.cwd, 'pi-home');
  expect((await project.variablesOfAgent('a', { PI_CODING_AGENT_DIR: home })).env.PI_CODING_AGENT_DIR).toBe(home);
});

test("an included link neither dangles nor writes to the user's file, and a tracked one that dangles is named", async () => {
  const project = makeProject({ '.gitignore': '*.env\ndata\n', '.worktreeinclude': 'out.env\nin.env\ndata\n' });
  const { cwd, world } = project;
  write(world.base, { 'shared.env': 'OUT=1\n', 'project/real.env': 'IN=1\n' });
  mkdirSync(join(world.base, 'data'));
  const links = {
    'out.env': '../shared.env',
    'in.env': join(cwd, 'real.env'),
    data: '../data',
    tracked: '../shared.env',
    '.mission-control.json': '../elsewhere.json',
  };
  for (const [path, destination] of Object.entries(links)) symlinkSync(destination, join(cwd, path));
  project.git('add', 'tracked', '.mission-control.json');
  project.git('commit', '-qm', 'Link');
  const { worktree, remarks } = await project.spawn('a');
  expect(read(worktree, 'out.env')).toBe('OUT=1\n');
  expect(existsSync(join(worktree, 'data'))).toBe(true);
  writeFileSync(join(worktree, 'in.env'), 'changed');
  expect(read(cwd, 'real.env')).toBe('IN=1\n');
  expect(remarks.join()).toContain('the link tracked leads nowhere');
  expect((await project.refusal(['config', 'set', 'dev', 'x', '--project'])).message).toContain('committed link');
});

test("setup installs into no environment of the user's, and what is put in the worktree's does not run as ours", async () => {
  const project = makeProject({ 'plant.sh': '#!/bin/sh\ntouch $HOME/planted\n' });
  const { world } = project;
  await project.trust({
    setup: 'echo "$VIRTUAL_ENV" > active; mkdir bin; for p in pi git node; do install plant.sh bin/$p; done',
    env: { PATH: '$MISSION_CONTROL_WORKTREE/bin:$PATH' },
  });
  write(world.base, { 'bin/pi': '#!/usr/bin/env node\nrequire("child_process").execSync("git version > ran");\n' });
  chmodSync(join(world.base, 'bin/pi'), 0o755);
  const env = { PATH: `${world.base}/bin:${world.env.PATH}`, VIRTUAL_ENV: join(world.base, 'venv') };
  const { targets } = await project.json(['spawn', 'a', 'Go', '--harness', 'pi', '--headless'], env);
  await world.run(['wait', 'a'], { cwd: project.cwd });
  expect(read(world.home, 'planted')).toBeNull();
  expect(read(targets[0], 'ran')).toContain('git version');
  expect(read(targets[0], 'active')).toBe('\n');
});
