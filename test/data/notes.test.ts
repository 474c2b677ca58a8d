import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { readNotes, tidyNotes, writeNote } from '../../src/data/store/notes';
import { listTrashFolder, trashFolder } from '../../src/data/store/trash';
import { messageDraft } from '../../src/domain/note';
import { makeWorld, write } from '../support/world';

afterEach(() => void vi.unstubAllEnvs());

async function withRemovedAgent() {
  const world = makeWorld();
  vi.stubEnv('XDG_STATE_HOME', join(world.home, '.local/state'));
  vi.stubEnv('XDG_CACHE_HOME', join(world.home, '.cache'));
  const start = () =>
    world.record('a', [{ event: 'turn_start' }, { event: 'turn_end' }, { event: 'session_shutdown' }]);
  await start();
  writeNote(world.workspace, messageDraft('a', [{ text: 'Mind the cache' }], 0));
  await world.json(['rm', 'a', '--force', '--yes']);
  return { ...world, start, owners: () => readNotes(world.workspace).map(({ note }) => note.agent) };
}

test('a note stays while its agent is on the way to the trash', async () => {
  const { workspace, owners } = await withRemovedAgent();
  write(trashFolder(workspace), { [`${listTrashFolder(workspace).ids[0]}.move`]: '{}' });
  tidyNotes(workspace);
  expect(owners()).toEqual(['a']);
});

test('a note follows an agent that comes back under another name', async () => {
  const { json, refusal, start, owners } = await withRemovedAgent();
  await start();
  const { hint } = await refusal(['undo', 'a', '--yes']);
  await json(['undo', 'a', '--op', /--op (\w+)/.exec(hint)[1], '--yes']);
  expect(owners()).toEqual(['a-2']);
});
