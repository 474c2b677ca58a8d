import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { automated } from '../automation/support';
import { type Step, script } from '../support/model';
import { openTerminal } from '../support/terminal';
import { read } from '../support/world';
import { makeAgentWorld } from './programs';

const ROOT = resolve(import.meta.dirname, '../..');
const examples = (text: string) => [...text.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
const recipe = (title: string) => examples(read(ROOT, 'docs/automation.md').split(`### ${title}`)[1])[0];

/** The model answers a prompt that holds one of these texts with that shell line. */
async function scripted(lines: Record<string, string>) {
  const stepsFor = (prompt: string): Step[] =>
    Object.entries(lines).flatMap(([text, bash]) => (prompt.includes(text) ? [{ bash }] : []));
  const world = automated(await makeAgentWorld({ stepsFor }));
  const project = world.repo({ 'package.json': '{"scripts":{"build":"test -f fixed || ! echo No such module"}}' });
  async function shell(text: string, env = {}) {
    const { code, stdout, stderr } = await world.exec(['sh', '-ec', text], { cwd: project, env });
    expect(code, stdout + stderr).toBe(0);
  }
  return { ...world, project, shell };
}

test("with no dashboard, pi in a pane is woken once by its monitor's end, and by its loop until the cap", async () => {
  const world = automated(await makeAgentWorld());
  const { env } = openTerminal(world, ['sleep', '600']);
  const monitor = `mission-control monitor add --on-done Built -- 'echo compiled | tr a-z A-Z'`;
  await world.json(['spawn', 'a', script('go', monitor), '--target', world.repo()], { env });
  await expect.poll(() => world.statuses('wakes')).toEqual(['delivered']);
  await world.json(['wait', 'a']);
  expect(world.wakes('a')).toEqual([expect.stringMatching(/^Built\n.*status 0.*COMPILED$/s)]);

  await world.json(['loop', 'add', 'a', 'Tick', '--on', 'task_added', '--every', '5s', '--max-fires', '3']);
  await world.settled();
  await world.json(['wait', 'a']);
  expect(world.state().loops.items).toMatchObject([{ status: 'completed', fires: 3 }]);
  const heard = world.model.requests.at(-1).prompts.slice(1);
  expect(heard.map((prompt) => /Monitor 1|fire \d/.exec(prompt)?.[0])).toEqual([
    'Monitor 1',
    'fire 1',
    'fire 2',
    'fire 3',
  ]);
  const { turns } = await world.json(['log', 'a']);
  expect(turns.slice(2).map(({ cause }) => cause)).toEqual(['monitor 1', 'loop 1', 'loop 1', 'loop 1']);
});

describe('the recipe', () => {
  test('wakes on a failed build, and not on one that passes', async () => {
    const world = await scripted({ 'The build failed': 'mission-control monitor show 1 > seen; mv seen fixed' });
    await world.shell(recipe('Wake on a failed build'));
    await expect.poll(() => read(world.project, 'fixed')).toContain('\nNo such module');
    await world.shell(recipe('Wake on a failed build').trim().split('\n').at(-1));
    await expect.poll(() => world.statuses('monitors')).toEqual(['error', 'completed']);
    expect(world.statuses('wakes')).toEqual(['delivered']);
  });

  test('has two agents drain one backlog', async () => {
    // Each holds its first task until the other has one too.
    const drain = `while id=$(mission-control task claim --json | grep -o '"id":[0-9]*' | cut -d: -f2); [ -n "$id" ]; do
      echo "$id $PI_AGENT_NAME" >> ~/did; until grep -q left ~/did && grep -q right ~/did; do sleep 0.1; done
      mission-control task done $id; done`;
    const world = await scripted({ 'task claim': drain });
    await world.shell(recipe('Two agents drain one backlog'));
    await expect.poll(() => world.statuses('goals')).toEqual(['satisfied']);
    const did = read(world.home, 'did').trim().split('\n').sort();
    expect(did).toEqual(world.state().tasks.items.map(({ id, claimedBy }) => `${id} ${claimedBy}`));
    expect(new Set(did.map((line) => line.slice(2)))).toEqual(new Set(['left', 'right']));
  });

  test('has a supervisor hand out the inbox on a timer', async () => {
    const world = await scripted({
      'Give each pending task': `mission-control status | grep -q 'worker.*done' && mission-control task list | grep -q pending &&
        mission-control task claim 1 --agent worker && mission-control send worker "Please do task 1"`,
      'Please do task': 'mission-control task done 1',
    });
    await world.shell('mission-control spawn worker Hello; mission-control task add "Tidy up"');
    await world.shell(recipe('A supervisor on a timer').replace('--every 10m', '--every 2s'));
    await expect.poll(() => world.state().tasks.items).toMatchObject([{ status: 'completed', claimedBy: 'worker' }]);
  });
});

test("the skill's examples run in an agent's shell, and each harness offers it to its model", async () => {
  const world = await scripted({});
  await world.json(['skill', 'install', '--yes']);
  for (const harness of ['pi', 'claude', 'codex']) {
    await world.json(['spawn', harness, 'Hello', '--harness', harness, '--target', world.project]);
    await world.json(['wait', harness]);
    expect(world.model.requests.at(-1).raw, harness).toMatch(/<name>mission-control<|- mission-control: /);
  }
  await world.shell(examples(read(ROOT, 'skills/mission-control/SKILL.md')).join(''), { PI_AGENT_NAME: 'pi' });
  const { loops, monitors, goals } = world.state();
  expect([...loops.items, ...monitors.items, ...goals.items]).toMatchObject(Array(4).fill({ agent: 'pi' }));
});

describe.each([false, true])("in Codex's workspace-write sandbox, with the network on: %s,", (network) => {
  /** The scratch workspace is under the temporary folder, which the sandbox would leave writable. */
  const settings = ['exclude_slash_tmp=true', 'exclude_tmpdir_env_var=true', `network_access=${network}`];
  async function codex(line: string, flags: (workspace: string) => string[]) {
    const world = automated(await makeAgentWorld());
    const sandbox = ['-s', 'workspace-write', ...settings.flatMap((one) => ['-c', `sandbox_workspace_write.${one}`])];
    const spawn = ['spawn', 'a', script('go', `(${line}) > out 2>&1`), '--harness', 'codex', '--target', world.repo()];
    await world.json([...spawn, '--', ...sandbox, ...flags(world.workspace)]);
    await world.json(['wait', 'a']);
    return { ...world, out: read(world.workspace, 'worktrees/a/out') };
  }

  test('a list works, and a change names the setting', async () => {
    const { out, workspace } = await codex('mission-control task list; mission-control task add One', () => []);
    expect(out).toMatch(/^No tasks.*writable_roots/s);
    expect(out).toContain(`--add-dir "${workspace}"`);
  });

  test('with that setting, a monitor outlives the command and wakes the agent', async () => {
    const line = 'mission-control task add One && mission-control monitor add --on-done Built -- sleep 2';
    const world = await codex(line, (workspace) => ['--add-dir', workspace]);
    expect(world.out).toBe('Added task 1: One\nMonitor 1 runs sleep 2\na is woken when it ends.\n');
    await expect.poll(() => world.wakes('a')).toEqual([expect.stringMatching(/^Built\n.*status 0/s)]);
    expect((await world.json(['wait', 'a'])).agents[0].status).toBe('done');
  });
});
