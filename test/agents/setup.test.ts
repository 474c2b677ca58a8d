import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { sharedOut } from '../support/rounds';
import { CLI, read, write } from '../support/world';
import { makeFleet, PROGRAMS, step } from './conformance';

/** These tests run sessions that must not be recorded. */
const SOME_UNRECORDED = { comparesTokens: false };

describe.each(PROGRAMS)('%s, set up', (program) => {
  const test = sharedOut(PROGRAMS.indexOf(program));
  test('started by hand, it keeps what it starts out of its timeline', async () => {
    const fleet = await makeFleet(program, 'headless', SOME_UNRECORDED);
    await fleet.json('setup', fleet.harness, '--here', '--yes');
    write(fleet.base, { 'inner.sh': `${fleet.once('inner').join(' ')} </dev/null` });
    const argv = fleet.once(script('Go.', `sh ${fleet.base}/inner.sh`));
    await fleet.exec(
      argv.map((word) => word.replace('workspace-write', 'danger-full-access')),
      { cwd: fleet.project },
    );
    const { agents } = await fleet.json('status');
    expect(agents.filter(({ toolCalls }) => toolCalls)).toMatchObject([
      { status: 'done', turns: 2, toolCalls: 1, errors: 0 },
    ]);
    expect(fleet.model.requests).toHaveLength(3);
  });

  test('is recorded where a workspace exists, once, also after the package is gone', async () => {
    const fleet = await makeFleet(program, 'headless', SOME_UNRECORDED);
    const { harness, project: cwd } = fleet;
    const cache = join(fleet.base, 'npx cache');
    for (const folder of ['bin', 'dist'])
      cpSync(join(dirname(CLI), '..', folder), join(cache, folder), { recursive: true });
    Object.assign(fleet.env, { XDG_DATA_HOME: join(fleet.home, "it's data"), PI_WORKSPACE_ROOT: undefined });
    const done = await fleet.exec([process.execPath, join(cache, 'bin/mission-control.js'), 'setup', harness, '--yes']);
    expect(done).toMatchObject({ code: 0, stderr: '' });
    rmSync(cache, { recursive: true });
    const json = (...args: string[]) => fleet.json(...args, '--workspace', root);
    const root = JSON.parse((await fleet.run(['status', '--json'], { cwd })).stdout).workspace;

    await fleet.exec(fleet.once(script('Unseen.', step('zero'))), { cwd });
    expect([read(cwd, 'zero.txt'), read(root, 'manifest.json')]).toEqual(['zero\n', null]);

    await fleet.run(['setup', harness, '--here', '--yes'], { cwd });
    await fleet.exec(fleet.once(script('Seen.', step('one'), step('two'))), { cwd });
    const { agents } = await json('status');
    expect(agents).toMatchObject([{ harness, status: 'done', turns: 3, toolCalls: 2, targets: [cwd] }]);
    const [{ name }] = agents;
    await json('rollback', name, '0', '--yes');
    expect(['zero', 'one', 'two'].map((file) => read(cwd, `${file}.txt`))).toEqual(['zero\n', 'one\n', null]);
    await json('send', name, script('Go on.'));
    await json('wait', name);
    expect(fleet.shown()).toEqual(['one']);
    expect((await fleet.run(['doctor'], { cwd })).stdout).toMatch(new RegExp(`✓ ${harness} hooks.*No problems`, 's'));
  });

  test('is recorded once when it is also spawned, and what it starts stays out of its timeline', async () => {
    const fleet = await makeFleet(program, 'headless', SOME_UNRECORDED);
    await fleet.json('setup', '--yes');
    write(fleet.base, { 'inner.sh': 'pi -p inner && claude -p inner && codex exec inner' });
    const args = fleet.harness === 'codex' ? ['-s', 'danger-full-access'] : undefined;
    await fleet.spawn('a', script('Go.', `sh ${fleet.base}/inner.sh </dev/null`), [], args);
    await fleet.settle('a');
    expect((await fleet.json('status')).agents).toMatchObject([{ status: 'done', turns: 2, toolCalls: 1, errors: 0 }]);
    expect(fleet.model.requests).toHaveLength(5);
  });
});

test('Codex trusts a hook that has moved up, and nothing is left after a removal', async () => {
  const fleet = await makeFleet('codex', 'headless');
  const { project: cwd, home } = fleet;
  await fleet.json('setup', 'codex', '--handoff', '--yes');
  await fleet.json('setup', 'codex', '--yes');
  await fleet.json('setup', 'codex', '--handoff', '--remove', '--yes');
  await fleet.exec(fleet.once('Hello.'), { cwd, env: { PI_AGENT_NAME: 'a' } });
  expect(await fleet.agent('a')).toMatchObject({ status: 'done', turns: 1 });
  await fleet.json('setup', '--remove', '--yes');
  expect([read(home, '.codex/hooks.json'), read(home, '.codex/config.toml')]).toEqual([
    null,
    expect.not.stringContaining('hooks'),
  ]);
});
