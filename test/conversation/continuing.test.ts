import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { fitToWindow } from '../../src/core/conversation/fit';
import { translate } from '../../src/core/conversation/translate';
import { withRecording } from '../../src/core/record/recording';
import { endRun } from '../../src/core/record/turns';
import { AgentPaths } from '../../src/data/store/paths';
import { joinResults, type TranscriptItem } from '../../src/domain/message';
import { HARNESSES } from '../../src/harnesses/list';
import { pi } from '../../src/harnesses/pi/harness';
import { inProcess } from '../support/in-process';
import { followHint } from '../support/recorded';
import { isRunning, makeWorld, read } from '../support/world';

const call = (callId: string, tool: string, input: unknown): TranscriptItem => ({
  role: 'tool',
  text: '',
  callId,
  tool,
  input,
});
const result = (callId: string, text: string, more = {}): TranscriptItem => ({ role: 'result', callId, text, ...more });

test.each(HARNESSES)('$name reads back what was written for it', (to) => {
  inProcess(makeWorld());
  const entries: TranscriptItem[] = [
    { role: 'user', text: '  Go\n\ton' },
    { role: 'assistant', text: 'Two at once.' },
    call('a|1', 'bash', { command: 'ls' }),
    call('a|2', 'bash', { command: 'false' }),
    result('a|2', 'no', { error: true }),
    result('a|1', ''),
    call('b', 'search_mail', { query: 'invoice' }),
    result('b', 'three mails'),
    call('c', 'bash', { command: 'sleep 9' }),
  ];
  const { lines, remarks } = translate(entries, { from: pi, to, model: undefined, cwd: '/work' });
  const back = joinResults(to.transcript.read(lines));
  expect(back).toMatchObject([
    { role: 'user', text: '  Go\n\ton' },
    { role: 'assistant', text: 'Two at once.' },
    { role: 'tool', text: '[No output.]' },
    { role: 'tool', text: expect.stringMatching(/no$/) },
    { role: 'assistant', text: expect.stringMatching(/search_mail.*invoice.*three mails/s) },
    { role: 'tool', text: expect.stringContaining('cut short') },
  ]);
  expect(to.transcript.toCommon(back[3].tool, back[3].input)).toEqual({ kind: 'shell', command: 'false' });
  expect(remarks).toEqual([expect.stringContaining('1 call of search_mail')]);
});

describe('a conversation that is too long', () => {
  const conversation = (prompts: number, output: number) =>
    Array.from({ length: prompts }, (_, at): TranscriptItem[] => [
      { role: 'user', text: `prompt ${at}` },
      { role: 'tool', tool: 'bash', input: { command: `step ${at}` }, text: 'x'.repeat(output) },
      { role: 'assistant', text: `reply ${at} `.repeat(50) },
    ]).flat();

  test('loses old tool output first, then old turns, and keeps its prompts and its end', () => {
    for (const [prompts, losesWork] of [
      [30, false],
      [150, true],
    ] as const) {
      const all = conversation(prompts, 4000);
      const { entries, losses } = fitToWindow(all, 40_000);
      expect(entries.filter(({ role }) => role === 'user')).toEqual(all.filter(({ role }) => role === 'user'));
      expect(entries.slice(-9)).toEqual(all.slice(-9));
      expect([losses.outputs > 0, losses.work > 0, losses.prompts]).toEqual([true, losesWork, 0]);
    }
  });

  test('always fits, with its first prompt and its last entry', () => {
    const size = fc.constantFrom(1, 300, 2000, 40_000);
    const entry = fc.tuple(fc.constantFrom('user', 'assistant', 'tool'), size, size);
    const property = fc.property(fc.array(entry, { maxLength: 60, size: 'max' }), (shapes) => {
      const all = [['user', 10, 0] as const, ...shapes].map(([role, length, input], at) => ({
        role,
        text: `${at}:${'é'.repeat(length)}`,
        input: role === 'tool' ? { content: '"'.repeat(input) } : undefined,
      }));
      const { entries } = fitToWindow(all, 20_000);
      expect(Buffer.byteLength(JSON.stringify(entries))).toBeLessThan(20_000 * 3 * 0.7);
      expect([entries[0].text, entries.at(-1).text.split(':')[0]]).toEqual([all[0].text, String(shapes.length)]);
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });
});

test.each(['claude', 'pi', 'opencode', 'codex'])(
  '%s gets an image of over 2,000 pixels only if it asks no model of Anthropic',
  (name) => {
    const gif = (width: number, height: number) => {
      const size = Buffer.from(new Uint16Array([width, height]).buffer);
      return { mediaType: 'image/gif', data: Buffer.concat([Buffer.from('GIF89a'), size]).toString('base64') };
    };
    const images = [gif(2000, 2000), gif(2001, 10), gif(10, 2001)];
    const to = HARNESSES.find((harness) => harness.name === name);
    const { lines, remarks } = translate([{ role: 'user', text: 'Look.', images }], { to, model: undefined, cwd: '/' });
    const kept = images.filter(({ data }) => lines.join().includes(data));
    expect([kept, remarks]).toEqual(
      name === 'codex' ? [images, []] : [[images[0]], [expect.stringContaining('2 images')]],
    );
  },
);

test('what cannot be continued is refused before anything is made, and the offer works', async () => {
  const world = makeWorld();
  const turn = (prompt: string) => [
    { event: 'turn_start', prompt },
    { event: 'turn_end', reply: 'A private reply' },
  ];
  await world.record('a', [...turn('First'), ...turn('Second'), ...turn('Third')], '--target', world.repo());
  const refusal = await world.refusal(['branch', 'a', 'b', '--turn', '1', '--harness', 'demo']);
  expect([refusal.code, existsSync(world.dir('b'))]).toEqual(['no_conversation', false]);
  expect(await followHint(world, refusal)).toMatchObject({ harness: 'demo', turn: 1, conversation: false });
  const given = () =>
    read(JSON.parse(read(world.dir('b'), '.git/mission-control/saved-state.json')).state.conversation.file);
  expect(given().match(/First|Second|Third|private/g)).toEqual(['First', 'Second']);
  const prepared = inProcess(world);
  await prepared('rollback', { agent: 'b', turn: '0' }).apply();
  expect(given().match(/First|Second|Third|private/g)).toEqual(['First']);

  const missing = await world.refusal(['branch', 'b', 'c', '--harness', 'codex'], { env: { PATH: onlyGit(world) } });
  expect(missing).toMatchObject({ code: 'harness_missing', hint: expect.stringContaining('--prompts-only') });
  expect(readdirSync(join(world.workspace, 'agents'))).toEqual(['a', 'b']);
});

function onlyGit(world) {
  const folder = join(world.base, 'only-git');
  mkdirSync(folder);
  symlinkSync(which.sync('git'), join(folder, 'git'));
  return folder;
}

test('an agent waits for the reset when asked, and not once it is stopped', async () => {
  const world = makeWorld();
  await world.json(['spawn', 'a', 'Plan', '--harness', 'demo', '--headless', '--', '--pace', '0']);
  const prepared = inProcess(world);
  const view = async () => (await prepared('wait', { agents: ['a'] }).apply()).data.agents[0];
  await view();
  const hitLimit = (resetsAt: number) =>
    withRecording(new AgentPaths(world.workspace, 'a'), (recording) => {
      recording.emit({ event: 'usage_limit', resetsAt });
      endRun(recording, { error: 'used up' });
    });
  const watcher = () => world.events('a').findLast(({ event }) => event === 'limit_watched').pid;

  const later = Date.now() + 3_600_000;
  hitLimit(later);
  await world.json(['resume', 'a', '--at-reset']);
  expect(await view()).toMatchObject({ status: 'error', limit: { resetsAt: later, waits: true } });
  await prepared('stop', { all: true }).apply();
  await expect.poll(() => isRunning(watcher())).toBe(false);

  hitLimit(later);
  await world.json(['resume', 'a', '--at-reset']);
  // The provider refuses again, with another reset.
  hitLimit(Date.now() + 500);
  await expect.poll(async () => (await view()).turns).toBe(8);
  expect(await view()).toMatchObject({ status: 'done', limit: null });
  await expect.poll(() => isRunning(watcher())).toBe(false);
});
