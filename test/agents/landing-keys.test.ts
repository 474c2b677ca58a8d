import { join } from 'node:path';
import { expect, test } from 'vitest';
import { oneAgent, set } from '../land/support';
import { script } from '../support/model';
import { sh } from '../support/recorded';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, write } from '../support/world';
import { addGitHub } from './github';
import { makeAgentWorld, UNATTENDED } from './programs';
import { addSigningKey, PASSPHRASE, WORKSPACE } from './projects';

const DASHBOARD = ['sh', '-c', 'GPG_TTY=$(tty) exec "$@"', 'sh', process.execPath, CLI];

test('by keys, broken work is refused and sound work lands signed', async () => {
  const { files, install, broken, sound } = WORKSPACE;
  const world = await makeAgentWorld();
  const github = await addGitHub(world);
  const project = world.repo(files);
  write(world.home, { '.gitconfig': '[user]\nname = Una\nemail = una@example.invalid\n' });
  sh(world, project, install);
  github.host(project, 'una', 'origin');
  addSigningKey(world);
  world.configure({ setup: 'npm ci', checks: { test: 'npm test' } });
  const terminal = openTerminal(world, DASHBOARD, { cwd: project, columns: 140, rows: 40 });
  async function land(plan: string, ...keys: string[]) {
    terminal.press('L');
    await terminal.sees('Commits 1 file on main');
    terminal.press(...keys);
    await terminal.sees(plan);
    terminal.press('y');
    await expect.poll(terminal.cursorLine).toBe('Passphrase:');
    terminal.press(PASSPHRASE, 'Enter');
  }
  const isSigned = (repo: string, commit: string) => world.git(repo, 'log', '-1', '--format=%G?', commit) === 'G';

  // The agent breaks the code, and its pull request is refused.
  const args = ['--harness', 'claude', '--headless', '--target', project, '--', ...UNATTENDED.claude];
  await world.json(['spawn', 'tax', script('Add the tax.\n', broken), ...args]);
  await world.json(['wait', 'tax']);
  await terminal.sees('+1 −1');
  await land('Pushes agent/tax', 'p');
  await terminal.sees('The checks fail on the commit of tax');
  expect(github.git('una', 'branch')).toBe('* main');

  // It mends the code, which lands as a pull request and then as a commit.
  await world.json(['send', 'tax', script('Mend it.\n', sound)]);
  await world.json(['wait', 'tax']);
  await land('Pushes agent/tax', 'p');
  await terminal.sees('/una/shop/pull/1');
  expect(isSigned(join(world.base, 'hub/una/shop.git'), 'agent/tax')).toBe(true);
  await land('Then moves tax to the trash');
  await terminal.sees('Removed tax');
  expect(isSigned(project, 'main')).toBe(true);
  expect(world.git(project, 'status', '-s')).toBe('');
});

test('Ctrl-C at the passphrase ends the landing, and not the dashboard', async () => {
  const { world, a, everything } = await oneAgent();
  a.turn(set('2', 'two'));
  addSigningKey(world);
  const before = everything();
  const terminal = openTerminal(world, DASHBOARD);
  await terminal.sees('+1 −1');
  terminal.press('/', 'a', 'Enter', 'L');
  await terminal.sees('Commits 1 file on main');
  terminal.press('y');
  await expect.poll(terminal.cursorLine).toBe('Passphrase:');
  terminal.press('C-c');
  await terminal.sees('git could not sign the commit');
  expect(everything()).toEqual(before);
});

test('an ssh that asks at the terminal has it to itself', async () => {
  const world = makeWorld();
  const github = await addGitHub(world);
  const { project, a, user } = await oneAgent({}, world);
  github.host(project, 'una', 'origin');
  // It stands in for ssh, and serves the repo on this disk once it has its answer.
  const ask = `printf "Key phrase: " > /dev/tty && read phrase < /dev/tty && test "$phrase" = ${PASSPHRASE}`;
  write(world.base, { ssh: `${ask} || exit 255\ncd ${world.base}/hub && exec sh -c "$2"\n` });
  user(`git config core.sshCommand "sh ${world.base}/ssh"; git config ssh.variant simple
    git remote set-url --push origin git@github.localhost:una/shop.git`);
  a.turn(set('2', 'two'));
  const terminal = openTerminal(world, DASHBOARD);
  const answersUntil = (text: string) =>
    expect
      .poll(() => {
        if (terminal.cursorLine() === 'Key phrase:') terminal.press(PASSPHRASE, 'Enter');
        return terminal.screen();
      })
      .toContain(text);
  await terminal.sees('+1 −1');
  terminal.press('/', 'a', 'Enter', 'L');
  await terminal.sees('Commits 1 file on main');
  terminal.press('p');
  await answersUntil('A push cannot be undone');
  terminal.press('y');
  await answersUntil('/una/shop/pull/1');
});
