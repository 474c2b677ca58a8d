import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { accountOf, quotaRemarks } from '../../src/core/harness/account';
import { harnessNamed } from '../../src/core/harness/lookup';
import { noteQuotas } from '../../src/core/record/readings';
import { withRecording } from '../../src/core/record/recording';
import { createAgentDir } from '../../src/core/record/sessions';
import { quotasOf } from '../../src/data/store/quotas';
import { HARNESSES } from '../../src/harnesses/list';
import { inProcess } from '../support/in-process';
import { makeWorld, read } from '../support/world';

const HOUR = 3_600_000;

function makeWorkspaces() {
  const world = makeWorld();
  const prepared = inProcess(world);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [here, there] = [world.workspace, `${world.workspace}-other`];
  function report(root: string, harness: string, usedPercent: number, resetsAt = Date.now() + HOUR) {
    withRecording(createAgentDir({ root }, harness), (recording) => {
      recording.changeSpec({ harness });
      recording.note({ event: 'account_chosen', account: accountOf(harnessNamed(HARNESSES, harness)) });
      noteQuotas(recording, [{ window: '5h', usedPercent, resetsAt }]);
    });
  }
  return { here, there, report, status: (input = {}) => prepared('status', input).apply() };
}

test("a quota counts in all of the user's workspaces, for its own account alone and until its reset", async () => {
  const { here, there, report, status } = makeWorkspaces();
  const warnings = (harness: string) => quotaRemarks(here, HARNESSES, { harness });
  report(there, 'claude', 95);
  report(there, 'demo', 95);
  expect(warnings('claude')).toEqual([expect.stringContaining('The 5h quota of claude is nearly used up: 95%')]);
  expect([warnings('demo'), warnings('codex'), quotasOf(here)]).toEqual([[], [], []]);
  vi.stubEnv('ANTHROPIC_API_KEY', 'made-up');
  expect(warnings('claude')).toEqual([]);
  vi.stubEnv('ANTHROPIC_API_KEY', '');

  report(here, 'claude', 96);
  report(there, 'claude', 97);
  report(here, 'claude', 50, Date.now() - HOUR);
  report(here, 'codex', Number.NaN);
  const times = { resetsAt: expect.any(Number), seenAt: expect.any(Number) };
  expect((await status()).data.quotas).toEqual([{ harness: 'claude', window: '5h', usedPercent: 97, ...times }]);
  expect((await status({ line: true })).message).toContain('⚠ claude 5h 97%');

  vi.stubEnv('CLAUDE_CONFIG_DIR', '/work-account');
  expect(warnings('claude')).toEqual([]);
  report(here, 'claude', 10);
  const { message, data } = await status({ all: true });
  expect(data.quotas.map(({ account, usedPercent }) => [account, usedPercent])).toEqual([
    ['/work-account', 10],
    ['default', 97],
    [undefined, 95],
  ]);
  expect(message).toContain('Warning: The 5h quota of claude (default) is nearly used up: 97%, seen just now.');

  const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 2 * HOUR);
  onTestFinished(() => now.mockRestore());
  expect(quotasOf(here)).toEqual([]);
});

test('the notify command runs once for each window that is nearly used up', async () => {
  const { here, there, report } = makeWorkspaces();
  const told = join(here, 'told');
  const command = `echo "$MISSION_CONTROL_QUOTA $MISSION_CONTROL_DETAIL" >> '${told}'`;
  for (const root of [here, there]) {
    report(root, 'codex', 50);
    writeFileSync(join(root, 'config.json'), JSON.stringify({ notify: { command } }));
  }
  for (const percent of [79, 85, 90]) for (const root of [here, there]) report(root, 'codex', percent);
  report(here, 'codex', 99, Date.now() + 6 * HOUR);
  const percents = () =>
    existsSync(told) &&
    read(told)
      .match(/(?<=^5h .*)\d+%/gm)
      ?.sort();
  await expect.poll(percents).toEqual(['85%', '99%']);
});
