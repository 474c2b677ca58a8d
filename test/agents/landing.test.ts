import { expect, test } from 'vitest';
import { script } from '../support/model';
import { openTerminal } from '../support/terminal';
import { CLI, read, write } from '../support/world';
import { makeAgentWorld, UNATTENDED } from './programs';

const CHECK = '! grep broken state && ! grep "^<<<" list';

function stepsFor(prompt: string) {
  if (prompt.includes('They conflict with your work')) return [{ bash: "sed -i '/^[<|=>]\\{7\\}/d' list" }];
  if (prompt.includes('The checks fail on your work')) return [{ bash: 'echo mended > state' }];
  const steps = /SCRIPT(\[.*\])END/.exec(prompt)?.[1];
  return steps && JSON.parse(steps);
}

test('three real agents, two of which clash and one of which breaks a test, all land green by keys alone', async () => {
  const world = await makeAgentWorld({ stepsFor });
  const project = world.repo({ list: 'first\n', state: 'fine\n' });
  const git = async (...args: string[]) => (await world.exec(['git', ...args], { cwd: project })).stdout;
  write(world.home, { '.gitconfig': '[user]\nname = Una\nemail = una@example.invalid\n' });
  const terminal = openTerminal(world, [process.execPath, CLI], { cwd: project, columns: 140 });
  await terminal.attach();
  world.onCleanup(world.stopAgents);
  for (const [name, harness, command] of [
    ['apples', 'pi', 'echo apples >> list'],
    ['pears', 'claude', 'echo pears >> list'],
    ['plums', 'codex', 'echo broken > state'],
  ]) {
    const args = ['--harness', harness, '--target', project, '--', ...UNATTENDED[harness]];
    await world.json(['spawn', name, script(`Add ${name}.\n`, command), ...args], { env: terminal.env });
  }
  const select = (name: string) => terminal.press('/', name, 'Enter', 'Escape');
  async function land(plan: string | RegExp, result: string) {
    terminal.press('L');
    await terminal.sees(plan);
    terminal.press('y');
    await terminal.sees(result);
  }
  await terminal.sees('3 idle');
  await terminal.sees(/⚠ 1.*⚠ 1/);

  select('plums');
  terminal.press('T');
  await terminal.sees('Set up checks');
  terminal.type(CHECK);
  terminal.press('Tab', 'Space', 'Enter');
  await terminal.sees(/The checks fail for plums.*whenever a prompt ends/s);
  terminal.press('Escape');
  await terminal.sees('f send failure');
  terminal.press('f');
  await terminal.sees('✓ checks');

  // From its card, a clean agent takes three keys: review, land, yes.
  select('apples');
  terminal.press('d');
  await terminal.sees(/conflicts with pears.*\+ apples/s);
  await land('“Add apples”', 'Removed apples');

  select('pears');
  await terminal.sees('Conflicts with your checkout in list');
  await land('Hand the conflict to pears?', 'pears is not merged yet');
  await terminal.sees(/✓ checks.*✓ checks/);
  await terminal.sees('2 idle');
  select('plums');
  terminal.press('Space', '/', 'pears', 'Enter', 'Space');
  await land('Land plums and pears, in that order?', 'Removed pears');

  expect(await git('log', '-3', '--format=%an: %s')).toBe('Una: Add pears\nUna: Add plums\nUna: Add apples\n');
  expect([read(project, 'list'), read(project, 'state')]).toEqual(['first\npears\napples\n', 'mended\n']);
  expect([await git('status', '-s'), (await world.json(['status'])).agents]).toEqual(['', []]);
});
