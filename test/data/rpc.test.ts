import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { connect } from '../../src/data/os/rpc';

function pair(calls: object) {
  const [there, back] = [new PassThrough(), new PassThrough()];
  connect(there, back, calls);
  return { peer: connect<Record<string, (value?: unknown) => unknown>>(back, there, {}), there, back };
}

test("a value with Unicode's line separators crosses whole", async () => {
  const { peer } = pair({ echo: (value: unknown) => value });
  expect(await peer.echo({ text: 'a\u2028b\u2029c\n' })).toEqual({ text: 'a\u2028b\u2029c\n' });
});

test('a call that fails is rejected with its message', async () => {
  const { peer } = pair({ fail: () => Promise.reject(new Error('No disk')) });
  await expect(peer.fail()).rejects.toThrow('No disk');
});

test('a call that waits is rejected when the other side is gone', async () => {
  const { peer, back } = pair({ hang: () => new Promise(() => undefined) });
  const call = peer.hang();
  back.destroy();
  await expect(call).rejects.toThrow('closed');
});

test('only the calls that were offered can be made', async () => {
  await expect(pair({}).peer.constructor()).rejects.toThrow('not found');
});

test.for(['[1,{"name":"hello"}]', '{"t":"q","m":{"toString":1},"a":[]}'])('it hangs up on %s', async (line) => {
  const { there } = pair({});
  there.write(`${line}\n`);
  await expect.poll(() => there.destroyed).toBe(true);
});
