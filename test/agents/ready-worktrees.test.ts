import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { needs } from '../support/needs';
import { sh } from '../support/recorded';
import { openTerminal } from '../support/terminal';
import { CLI, read, write } from '../support/world';
import { makeProject } from '../worktrees/support';
import { makeAgentWorld, PROGRAMS } from './programs';
import { PYTHON_BIN } from './projects';

const WHEELS = 'import virtualenv.seed.wheels.embed as wheels; print(wheels.BUNDLE_FOLDER)';

/** Each answers with the secret of its `.env` and the folder that its code is in. Neither needs the network. */
const APPS = {
  'a Node web app': {
    files: {
      '.gitignore': 'node_modules/\n.env\n',
      '.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
      'package.json': JSON.stringify({
        dependencies: { settings: 'file:settings' },
        scripts: { test: 'node test.js', dev: 'node server.js' },
      }),
      'settings/package.json': '{"name": "settings", "version": "1.0.0"}',
      'settings/index.js': "process.loadEnvFile(); module.exports = process.env.SECRET + ' ' + __dirname;",
      'server.js':
        "require('http').createServer((_, response) => response.end(require('settings'))).listen(process.env.PORT || 3000);",
      'test.js': "require('assert').match(require('settings'), /^sesame/);",
    },
    install: 'npm install --silent; git add -A; git commit -qm Lock',
    setup: 'npm ci',
    test: 'npm test',
    env: () => ({}),
  },
  'a Python package with a venv': {
    files: {
      '.gitignore': '.venv/\n.env\n__pycache__\n*.egg-info\n',
      'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n',
      'src/shop/__init__.py':
        'def greeting():\n    return open(".env").read().strip().split("=")[1] + " " + __file__\n',
      'src/shop/server.py': `import os, shop
from wsgiref.simple_server import make_server

def app(environ, start):
    start("200 OK", [])
    return [shop.greeting().encode()]

make_server("127.0.0.1", int(os.environ.get("PORT", 3000)), app).serve_forever()
`,
      'tests/test_shop.py': `import os, shop, unittest

class Shop(unittest.TestCase):
    def test_greeting(self):
        self.assertIn("sesame " + os.getcwd(), shop.greeting())
`,
    },
    install: `${PYTHON_BIN}/python -m venv .venv; .venv/bin/pip install -q -e .`,
    setup: 'python3 -m venv .venv',
    test: 'python -m unittest discover -s tests',
    /** The user has activated their venv, and pip takes setuptools from virtualenv's copy. */
    env: (project: string, PATH: string) => ({
      ...{ VIRTUAL_ENV: join(project, '.venv'), PATH: `${project}/.venv/bin:${PATH}`, PIP_NO_INDEX: '1' },
      PIP_FIND_LINKS: execFileSync(join(PYTHON_BIN, 'python'), ['-c', WHEELS], { encoding: 'utf8' }).trim(),
    }),
  },
};

test.each(Object.entries(APPS))(
  'by keys alone, on %s, a new user has two agents with passing tests and servers',
  async (_, app) => {
    const world = await makeAgentWorld();
    const cwd = world.repo(app.files);
    Object.assign(world.env, { PI_WORKSPACE_ROOT: '', PS1: 'ready> ' }, app.env(cwd, world.env.PATH));
    sh(world, cwd, `echo SECRET=sesame > .env; ${app.install}`);
    const agents = async () => (await world.json(['status'], { cwd })).agents;
    const terminal = openTerminal(world, [process.execPath, CLI], { cwd, columns: 200, rows: 40 });
    await terminal.sees('n new');

    // The first `n` proposes and asks, and the second does not.
    terminal.press('n');
    await terminal.sees(new RegExp(`copy +/\\.env.*setup +${app.setup}.*checks\\.test.*dev `, 's'));
    terminal.press('y');
    for (const [at, word] of ['First', 'Second'].entries()) {
      if (at) terminal.press('n');
      await terminal.sees('New agent');
      terminal.type(script(word, `${app.test} && touch passed`));
      terminal.press('Enter');
      await terminal.sees(new RegExp(`Started ${word}`, 'i'));
      const { targets } = (await agents())[at];
      await expect.poll(() => existsSync(join(targets[0], 'passed'))).toBe(true);
      terminal.press('>');
      await terminal.sees(new RegExp(`server of ${word}\\S* answers`, 'i'));
    }

    // Each card has its own address, and each server its own code.
    for (const { port, targets } of await agents()) {
      await terminal.sees(new RegExp(`[│┃] http://localhost:${port}`));
      expect(await (await fetch(`http://localhost:${port}`)).text()).toContain(`sesame ${targets[0]}`);
    }
    terminal.press('T');
    await terminal.sees('Check with');
    terminal.press('Enter');
    await terminal.sees('✓ checks');

    // A shell opens beside the dashboard, with the agent's port.
    const { port, targets } = (await agents())[1];
    terminal.tmux('set-environment', '-g', 'OF_TMUX', world.base);
    terminal.press('o');
    await expect.poll(() => terminal.tmux('list-panes', '-F', 'x')).toBe('x\nx\nx\nx\n');
    terminal.tmux('send-keys', '-t', '0:0', 'echo $PORT $PWD $OF_TMUX > $HOME/where; exit', 'Enter');
    await expect.poll(() => read(world.home, 'where')).toBe(`${port} ${targets[0]}\n`);

    // The same key stops a server, and its pane goes.
    terminal.press('>');
    await terminal.sees('Stopped the server');
    await expect(fetch(`http://localhost:${port}`)).rejects.toThrow();
    await expect.poll(() => terminal.tmux('list-panes', '-F', 'x')).toBe('x\nx\n');
  },
);

test("by keys: a team's file is read to its end before it is trusted, and one key updates the marked agents", async () => {
  const env = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`A${at}`, at]));
  const project = makeProject({ '.mission-control.json': JSON.stringify({ env: { ...env, LAST: 'hidden' } }) });
  const terminal = openTerminal(project.world, [process.execPath, CLI], { cwd: project.cwd, rows: 24 });
  await terminal.sees('n new');
  terminal.press('n');
  await terminal.sees('env.A0');
  terminal.press('y');
  await terminal.sees('Read it to its end');
  terminal.press('G');
  await terminal.sees('env.LAST');
  terminal.press('y');
  await terminal.sees(/New agent.*Trusted/s);
  terminal.press('Escape');

  for (const name of ['a', 'b']) await project.spawn(name);
  project.commit({ 'new.txt': '' });
  await terminal.sees(/↓1.*↓1/s);
  terminal.press('g', 'Space', 'G', 'Space', 'F');
  await terminal.sees(/Updated . with 1 commit.*Updated . with 1 commit/s);
  await expect.poll(terminal.screen).not.toContain('↓1');
});

test("Codex keeps to the user's ignored read-only config in a worktree", async () => {
  const world = await makeAgentWorld();
  const project = world.repo({ '.gitignore': '.codex/\n' });
  world.configure({ setup: 'true' });
  const prompt = script('Write', 'touch written');
  const writes = async (name: string) => {
    const { targets } = await world.json([
      'spawn',
      name,
      prompt,
      '--harness',
      'codex',
      '--headless',
      '--target',
      project,
    ]);
    await world.run(['wait', name]);
    return existsSync(join(targets[0], 'written'));
  };
  expect(await writes('free')).toBe(true);
  write(project, { '.codex/config.toml': 'sandbox_mode = "read-only"\n' });
  expect(await writes('held')).toBe(false);
});

test("mise trusts a worktree only if it trusts the checkout, and direnv's variables lead into the worktree", async () => {
  needs('direnv');
  const project = makeProject({
    'mise.toml': '[env]\nHERE = "{{config_root}}"\n',
    '.envrc': 'export DB=$PWD/dev.db\n',
  });
  const { world, cwd } = project;
  Object.assign(world.env, { PATH: `${join(PROGRAMS, '.tools/mise/bin')}:${world.env.PATH}`, MISE_OFFLINE: '1' });
  await project.trust({ setup: `mise exec -- sh -c 'echo $HERE $DB' > seen || true` });
  const untrusted = await project.spawn('a');
  expect(read(untrusted.worktree, 'seen')).toBe('');
  expect(untrusted.remarks.join()).toContain('mise trust');

  const direnv = JSON.parse(sh(world, cwd, 'mise trust -q; direnv allow; direnv export json'));
  const { worktree } = await project.spawn('b', [], direnv);
  expect(read(worktree, 'seen')).toBe(`${worktree} ${worktree}/dev.db\n`);

  // The settings of a folder have a trust of their own.
  sh(world, cwd, 'mkdir api; git mv mise.toml api; git commit -qm Move; mise trust --untrust -q .; mise trust -q api');
  await project.trust({ setup: 'cd api && mise env' });
  await project.spawn('c');
});
