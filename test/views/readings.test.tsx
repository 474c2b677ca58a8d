import { expect, test } from 'vitest';
import { agent, show } from './harness';

const HOUR = 3_600_000;
const quota = (window: string, usedPercent: number, hoursLeft: number) => ({
  ...{ harness: 'pi', account: { home: '' }, window, usedPercent },
  ...{ resetsAt: Date.now() + hoursLeft * HOUR, seenAt: Date.now() - 5.5 * 60_000 },
});

test('the mode, the model and the context show where a harness gives them, with a warning near the end', async () => {
  const ui = await show([
    agent('a', { mode: 'plan', model: 'acme/big', context: { used: 91, size: 100 } }),
    agent('b'),
  ]);
  await ui.sees(/━ plan {2}big {2}context 91% ⚠ ┛╰─+╯/);
  ui.press('v');
  await ui.sees(/MODE +CTX.*a +idle +pi +plan +91% ⚠ +3.*b +idle +pi +3/s);
  await ui.resize(40, 12);
  await ui.sees(/a +idle +91% ⚠/);
});

test('a quota shows with its reset and its age at every width, and not past its reset', async () => {
  const ui = await show([agent('a')]);
  const quotas = [quota('5h', 95, 2.5), quota('7d', 18, 100), quota('1h', 77, -1)];
  ui.publish({ quotas, tightQuotas: quotas.slice(0, 1) });
  await ui.sees(/pi quota +⚠ 5h 95% resets \d\d:\d\d +7d 18% resets \w+.*seen 5m ago/);
  expect(ui.screen()).not.toContain('77%');
  await ui.resize(40, 12);
  await ui.sees('pi ⚠ 5h 95% ↻2h 7d 18% ↻4d 5m ago');
  ui.publish({ quotas: [...quotas, { ...quota('5h', 100, 1), harness: 'wren' }] });
  await ui.sees('wren ⚠ 5h 100%');
  ui.press('n');
  await ui.sees(/New agent.*⚠ The 5h quota of pi is nearly used/s);
});
