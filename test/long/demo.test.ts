import { test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld } from '../support/world';

test('the demo plays a failed check, a conflict and their landing, by keys', async () => {
  const terminal = openTerminal(makeWorld(), [process.execPath, CLI, 'demo'], { rows: 34 });
  const select = (name: string) => terminal.press('/', name, 'Enter', 'Escape');
  async function confirm(key: string, plan: string | RegExp, result: string | RegExp) {
    terminal.press(key);
    await terminal.sees(plan);
    terminal.press('y');
    await terminal.sees(result);
  }
  await terminal.sees(/✗ checks.*✓ checks +⚠ 1.*✓ checks +⚠ 1/s);

  for (const [key, shown] of [
    ['2', 'Open the shop'],
    ['3', 'Bring the pages'],
    ['4', 'ready for version 1.0'],
    ['5', /logs +removed/],
    ['1', '┏ '],
  ] as const) {
    terminal.press(key);
    await terminal.sees(shown);
  }

  select('auth');
  terminal.press('Enter');
  await terminal.sees(/The checks fail.*Cannot find module.*- src\/login\.js/s);
  await confirm('z', 'end of turn 2, where the checks pass', /auth .*✓ turn 2/);
  terminal.press('Escape');

  await terminal.sees('╭ ◆ release');
  select('billing');
  terminal.press('L');
  await terminal.sees('e edit message');
  terminal.press('e', ' at last');
  await confirm('Enter', '“Give orders over 100.00 a discount at last”', 'Removed billing');

  select('shipping');
  terminal.press('m');
  await terminal.sees('r has the agent resolve it');
  await confirm('r', 'Hand the conflict to shipping?', /I kept both sides.*The checks pass/s);
  await confirm('L', 'Commits 2 files on main', 'Removed shipping');
  await confirm('u', 'Bring shipping back', /┏ . shipping/);
  await confirm('u', 'y undo', /✓ Undid/);
});
