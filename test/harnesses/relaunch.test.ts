import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readState } from '../../src/core/fleet/state';
import { withRecording } from '../../src/core/record/recording';
import { AgentPaths } from '../../src/data/store/paths';
import { watch as watchClaude } from '../../src/harnesses/claude/watch';
import { watch as watchCodex } from '../../src/harnesses/codex/watch';
import { makeWorld, write } from '../support/world';

test.each([
  ['Claude Code', watchClaude],
  ['Codex', watchCodex],
])('a %s that is launched after a stop stays pending until its first hook', async (_, watch) => {
  const world = makeWorld();
  await world.record('a', [{ event: 'turn_start' }, { event: 'turn_end', toolResultCount: 1 }]);
  for (const [name, value] of Object.entries(world.env)) vi.stubEnv(name, value);
  vi.stubEnv('CLAUDE_CONFIG_DIR', join(world.home, '.claude'));
  onTestFinished(() => vi.unstubAllEnvs());
  const aborted = { type: 'event_msg', payload: { type: 'turn_aborted', turn_id: 'old' } };
  write(world.home, {
    [`.claude/sessions/${process.pid}.json`]: JSON.stringify({ status: 'idle', statusUpdatedAt: Date.now() - 5000 }),
    'rollout.jsonl': `${JSON.stringify(aborted)}\n`,
  });
  const agent = new AgentPaths(world.workspace, 'a');
  withRecording(agent, (recording) => {
    recording.note({ event: 'memory_kept', memory: { transcript: join(world.home, 'rollout.jsonl'), run: 'old' } });
    recording.emit({ event: 'stopped' });
    recording.note({ event: 'prompt_handed', prompt: { text: 'More.' } });
    recording.emit({ event: 'launched', pid: process.pid });
  });

  watch(agent, readState(agent));
  expect(readState(agent)).toMatchObject({ phase: { name: 'pending' }, inbox: { prompt: { text: 'More.' } } });
});
