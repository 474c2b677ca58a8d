import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { halfOf, pairs, rounds } from '../support/rounds';
import { read, write } from '../support/world';
import { HARNESSES, MODES, makeFleet, step } from './conformance';

const STARTS = ['/compact', '/clear', '!touch ran', '@a.txt', '/no-such', '#note', '$skill', '? why', '\tTab', '-v'];
const message = (at: number) => `${STARTS[at % STARTS.length]}\tno. ${at};${at % 7 ? '' : '\n\t/second line @a.txt'}`;
const stringsIn = (value) => (typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn));
/** The inbox holds 100. */
const BATCH = 50;

describe.each(pairs(HARNESSES, MODES))('%s, %s', (harness, mode) => {
  // A headless agent is launched for each message.
  const count = mode === 'pane' ? rounds(300) : STARTS.length;

  test(`${count} messages with tabs and a leading /, ! or @ each arrive once and unchanged`, async () => {
    const fleet = await makeFleet(harness, mode);
    const texts = Array.from({ length: count }, (_, at) => message(at));
    await fleet.spawn('a', texts[0]);
    for (const [at, text] of texts.entries()) {
      if (at > 0) await fleet.json('send', 'a', '--', text);
      if (at % BATCH === 0) await fleet.settle('a');
    }
    expect(await fleet.settle('a')).toMatchObject({ status: fleet.rested, turns: count, dropped: 0 });
    expect(fleet.model.requests).toHaveLength(count);
    expect(stringsIn(JSON.parse(fleet.lastRequest().raw)).filter((text) => /no\. \d+;/.test(text))).toEqual(texts);
    expect(fleet.has('a', 'ran')).toBe(false);
  });
});

/** pi and OpenCode have only the models of their settings. This one has other prices. */
function addModel({ home }) {
  const cost = { input: 1, output: 5, cacheRead: 0, cacheWrite: 0 };
  function change(file: string, how: (settings) => unknown) {
    const settings = JSON.parse(read(home, file));
    how(settings);
    write(home, { [file]: JSON.stringify(settings) });
  }
  change('.pi/agent/models.json', ({ providers }) => providers.scripted.models.push({ id: 's2', cost }));
  change('.config/opencode/opencode.json', ({ provider: { scripted } }) => {
    scripted.models.s2 = { ...scripted.models.s1, cost };
  });
}

async function otherModel(fleet) {
  const { models } = await fleet.json('send', 'a', '--models');
  const wanted = { claude: /^haiku$/, codex: /mini|luna/ }[fleet.harness] ?? /^scripted\/s2$/;
  return models.find(({ id }) => wanted.test(id)).id;
}

test.each(pairs(HARNESSES, MODES.toReversed()))(
  '%s, %s: rollback, branch and cost stay right after /compact, /clear and a change of model',
  async (harness, mode) => {
    const fleet = await makeFleet(harness, mode);
    addModel(fleet);
    async function sent(name: string, ...args: string[]) {
      await fleet.json('send', name, ...args);
      expect(await fleet.settle(name)).toMatchObject({ status: fleet.rested });
      return fleet.shown();
    }
    const turnOf = async (file: string) => (await fleet.turns('a')).find(({ files }) => files.includes(`${file}.txt`));
    const lastModel = () => fleet.model.served.findLast(({ kind }) => kind === 'turn').model;
    await fleet.spawn('a', script('Go.', step('one'), step('two')));
    await fleet.settle('a');

    await sent('a', '/compact', '--command');
    expect(await sent('a', script('Next.', step('three')))).toEqual(['three']);
    expect(fleet.lastRequest().raw).toContain('The work so far');

    await sent('a', '/clear', '--command');
    expect(await sent('a', script('Afresh.', step('four')))).toEqual(['four']);
    expect(fleet.lastRequest().raw).not.toContain('The work so far');

    const usual = lastModel();
    await sent('a', '--model', await otherModel(fleet));
    expect(await sent('a', script('Again.', step('five')))).toEqual(['four', 'five']);
    expect(lastModel()).not.toBe(usual);
    const [four, five] = [await turnOf('four'), await turnOf('five')];
    expect(five.cost).toBeGreaterThan(0);
    expect(five.cost).not.toBe(four.cost);

    await fleet.json('branch', 'a', 'b', '--turn', String((await turnOf('three')).turn));
    expect(await sent('b', script('Aside.'))).toEqual(['three']);
    await fleet.json('rollback', 'a', '0', '--yes');
    expect(await sent('a', script('Back.'))).toEqual(['one']);
    await fleet.json('rollback', 'a', String(four.turn), '--yes');
    expect(await sent('a', script('Forth.'))).toEqual(['four']);
    expect(lastModel()).not.toBe(usual);
    expect(['three', 'four', 'five'].map((name) => fleet.has('a', `${name}.txt`))).toEqual([true, true, false]);
  },
);

test.each(pairs(HARNESSES, MODES))(
  '%s, %s: a compaction holds through a retry, and through a new launch after a rollback',
  async (harness, mode) => {
    const fleet = await makeFleet(harness, mode);
    async function done(action: string, ...args: string[]) {
      await fleet.json(action, 'a', ...args);
      await fleet.settle('a');
      return fleet.shown();
    }
    await fleet.spawn('a', script('Go.', step('one'), step('two')));
    await fleet.settle('a');
    await done('send', '/compact', '--command');
    await done('send', script('Next.', step('three')));
    expect.soft(await done('retry', '--yes')).toEqual(['three']);

    await done('rollback', '2', '--yes');
    await done('send', '/compact', '--command');
    await done('stop');
    expect(await done('send', script('Again.', step('four')))).toEqual(['four']);
    expect(fleet.lastRequest().raw).toContain('The work so far');
  },
);

test.each(halfOf(HARNESSES))(
  '%s: a /compact that is typed in the pane shows, and holds through a retry',
  async (harness) => {
    const fleet = await makeFleet(harness, 'pane');
    await fleet.spawn('a', script('Go.', step('one'), step('two')));
    await fleet.settle('a');
    await fleet.enter(fleet.terminal.paneOf('a'), '/compact');
    await expect.poll(fleet.watch('a')).toMatchObject({ context: null });
    await fleet.json('send', 'a', script('Next.', step('three')));
    await fleet.settle('a');
    await fleet.json('retry', 'a', '--yes');
    await fleet.settle('a');
    expect(fleet.shown()).toEqual(['three']);
  },
);

test.each(pairs(HARNESSES, MODES))(
  '%s, %s: a branch just after /compact or /clear has the conversation as it is then',
  async (harness, mode) => {
    const fleet = await makeFleet(harness, mode);
    async function branched(name: string, ...args: string[]) {
      await fleet.json('branch', 'a', name, '--prompt', script('Aside.'), '--yes', ...args);
      expect(await fleet.settle(name)).toMatchObject({ status: fleet.rested });
      expect(fleet.has(name, 'two.txt')).toBe(true);
      return fleet.shown();
    }
    await fleet.spawn('a', script('Go.', step('one'), step('two')));
    await fleet.settle('a');

    await fleet.json('send', 'a', '/compact', '--command');
    await fleet.settle('a');
    expect(await branched('compacted')).toEqual([]);
    expect(fleet.lastRequest().raw).toContain('The work so far');

    await fleet.json('send', 'a', '/clear', '--command');
    await fleet.settle('a');
    expect(await branched('cleared', '--harness', harness === 'pi' ? 'claude' : 'pi')).toEqual([]);
    expect(fleet.lastRequest().raw).not.toContain('The work so far');
    expect(await branched('earlier', '--turn', '1')).toEqual(['one', 'two']);
  },
);
