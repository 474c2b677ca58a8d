import { expect, test } from 'vitest';
import { script } from '../support/model';
import { CLI } from '../support/world';
import { askingStep, HARNESSES, makeFleet, step } from './conformance';
import { UNATTENDED } from './programs';

/** Every key here goes to the dashboard, and none to the agent's pane. */

async function openDashboard(harness: string, asks: boolean) {
  const fleet = await makeFleet(harness, 'pane');
  const { terminal, project } = fleet;
  fleet.configure({ harness, args: { [harness]: asks ? fleet.askingArgs() : UNATTENDED[harness] } });
  const permission = asks ? `OPENCODE_PERMISSION='${fleet.env.OPENCODE_PERMISSION}'` : '';
  terminal.type(`exec env PI_TARGET_REPOS='${project}' ${permission} '${process.execPath}' '${CLI}'\r`);
  await terminal.sees('No agents yet');
  async function writes(key: string, text: string, ...keys: string[]) {
    terminal.press(key);
    await terminal.sees('esc close');
    terminal.type(text);
    terminal.press(...keys);
  }
  const agents = async () => (await fleet.json('status')).agents;
  const isInFront = () => expect(terminal.tmux('list-clients', '-F', '#{pane_id}').trim()).toBe(terminal.pane);
  return { fleet, terminal, writes, agents, isInFront };
}

test.each(HARNESSES)('%s: plan mode takes 3 keys, "always allow" 1 and /compact 2', async (harness) => {
  const hasPermissions = harness !== 'pi';
  const { fleet, terminal, writes, agents, isInFront } = await openDashboard(harness, hasPermissions);

  // Start in plan mode.
  await writes('n', script('Go.', { say: 'Reply one.' }), ...(hasPermissions ? ['BTab'] : []), 'Enter');
  await expect.poll(agents).toMatchObject([{ status: 'idle', turns: 1, mode: hasPermissions ? 'plan' : null }]);
  const [{ name }] = await agents();
  if (hasPermissions) {
    expect(fleet.lastRequest().raw).toMatch(/plan mode/i);

    // Always allow: the same command runs a second time with no question.
    const asked = askingStep(harness, 'touch held');
    await fleet.json('send', name, script('Twice.', asked, asked, { say: 'Reply two.' }), '--mode', 'ask');
    await terminal.sees(/touch held.*Y always/s);
    terminal.press('Y');
    await expect.poll(agents).toMatchObject([{ status: 'idle', turns: 4, toolCalls: 2, errors: 0 }]);
    expect(fleet.has(name, 'held')).toBe(true);
  } else {
    await fleet.json('send', name, script('More.', step('one')));
    await fleet.settle(name);
  }

  // Compact.
  await terminal.sees('1 idle');
  await writes('i', '/compact', 'Enter');
  await expect.poll(() => fleet.model.served.map(({ kind }) => kind)).toContain('compaction');
  await fleet.becomes(name, 'idle');
  expect(fleet.model.requests.flatMap(({ prompts }) => prompts)).not.toContain('/compact');
  isInFront();
});
