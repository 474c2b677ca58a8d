import { expect, test, vi } from 'vitest';
import { AgentPaths } from '../../src/data/store/paths';
import { keepSentPrompt, readSentPrompts, sentPromptsPath } from '../../src/data/store/sent-prompts';
import { makeWorld, read, write } from '../support/world';

test('the history is bounded, holds each prompt once, obeys the killswitch, and leaves a newer format as it is', () => {
  const { home, workspace } = makeWorld();
  vi.stubEnv('HOME', home);
  vi.stubEnv('XDG_STATE_HOME', home);
  const keep = (text: string) => keepSentPrompt(workspace, { text, isCommand: false });
  const texts = () => readSentPrompts(workspace).map(({ text }) => text.slice(0, 3));
  const prompts = Array.from({ length: 200 }, (_, at) => ({ text: String(at), isCommand: false }));
  write('/', { [sentPromptsPath(workspace)]: JSON.stringify({ version: 1, prompts }) });
  for (const text of ['new', '1']) keep(text);
  expect([texts().slice(0, 4), texts().length]).toEqual([['1', 'new', '0', '2'], 200]);
  for (const letter of 'ab') keep(letter.repeat(300_000));
  write('/', { [new AgentPaths(workspace, 'a').file('killswitch')]: '' });
  keepSentPrompt(workspace, { text: 'secret', isCommand: false, agent: 'a' });
  expect(texts()).toEqual(['bbb']);

  write('/', { [sentPromptsPath(workspace)]: '{"version":2}' });
  keep('later');
  expect(read(sentPromptsPath(workspace))).toBe('{"version":2}');
});
