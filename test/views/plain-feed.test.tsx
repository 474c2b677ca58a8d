import { expect, onTestFinished, test, vi } from 'vitest';
import { LiveFeed } from '../../src/dashboard/feed';
import type { Feed } from '../../src/domain/feed';
import { makeWorld, write } from '../support/world';
import { ENTER, showFeed } from './harness';

const overTheWire = <T,>(value: T): T => JSON.parse(JSON.stringify(value));

/** More turns than the feed keeps the words of, in a log too long to be read at once. */
function longWorkspace() {
  const world = makeWorld();
  vi.stubEnv('HOME', world.home);
  vi.stubEnv('XDG_STATE_HOME', world.home);
  const events = Array.from({ length: 500 }, (_, turn) => [
    { event: 'turn_start', turn, prompt: `Question ${turn}?` },
    { event: 'turn_end', turn, reply: `Answer ${turn}.`, commit: 'c0ffee0' },
  ]).flat();
  const lines = [...events, { event: 'agent_end' }].map((event, at) => JSON.stringify({ ts: at + 1, ...event }));
  write(world.workspace, { 'agents/long/audit.jsonl': `${lines.join('\n')}\n` });
  return world.workspace;
}

function liveFeed(root: string) {
  const feed = new LiveFeed({ workspace: { root }, all: false, folder: root });
  onTestFinished(() => feed.close());
  return feed;
}

/** Only JSON passes between `far` and the feed that this gives. A late one hears each call after the frame that made it. */
function linked(far: Feed, isLate: boolean): Feed {
  const listeners: (() => void)[] = [];
  const near = { data: overTheWire(far.data), subscribe: (listener) => listeners.push(listener) };
  const receive = (tells: boolean) => {
    near.data = overTheWire(far.data);
    if (tells) for (const listener of listeners) listener();
  };
  far.subscribe(() => receive(true));
  for (const name of ['focus', 'focusWork', 'focusWords', 'markRead', 'keepNote', 'dropNotes', 'show', 'refresh']) {
    const call = (...args: unknown[]) => {
      far[name](...overTheWire(args));
      receive(isLate);
    };
    near[name] = isLate ? (...args: unknown[]) => void setImmediate(call, ...args) : call;
  }
  return near as Feed;
}

test('where all repos are shown, no other repo takes the hand-off of one that is gone', () => {
  const root = longWorkspace();
  const feed = new LiveFeed({ workspace: { root, checkout: `${root}/gone` }, all: true, folder: root });
  onTestFinished(() => feed.close());
  expect(feed.route({ action: 'handoff save', input: {} })).toMatchObject({ cwd: '/' });
});

const READING = [
  ['', 'Answer 499.'],
  [ENTER, /Turn 499/],
  ['k', /Turn 498/],
  ['g', /start.*Answer 0\./s],
  [']]', /Turn 1 /],
] as const;
const SEARCHING = [`/answer 250.${ENTER}`, /Answer 250\./] as const;

test.each([
  ['at once', false, [...READING, SEARCHING]],
  ['late', true, READING],
] as const)('a feed that comes as JSON, %s, draws the same screens', async (_, isLate, steps) => {
  const root = longWorkspace();
  const direct = await showFeed(liveFeed(root), true);
  const distant = await showFeed(linked(liveFeed(root), isLate), true);
  for (const [keys, text] of steps) {
    for (const ui of [direct, distant]) ui.press(keys);
    await direct.sees(text);
    await vi.waitFor(() => expect(distant.screen()).toBe(direct.screen()), { timeout: 10_000 });
  }
});
