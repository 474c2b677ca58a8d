import { render } from 'ink-testing-library';
import stripAnsi from 'strip-ansi';
import { expect, onTestFinished, vi } from 'vitest';
import { EMPTY_FEED, type Feed, type FeedAgent, type FeedData } from '../../src/domain/feed';
import type { Found, SentPrompt } from '../../src/domain/lookups';
import { MODES } from '../../src/domain/prompt';
import { Refusal } from '../../src/domain/refusal';
import type { PlanReply, Reply } from '../../src/domain/request';
import { applyToTimeline, newTimeline } from '../../src/domain/timeline';
import { Dashboard } from '../../src/views/dashboard';

export const [ENTER, ESC, TAB] = ['\r', '\u001b', '\t'];

export const ref = (name: string) => ({ workspace: '/ws', name });

export function agent(name: string, more: Partial<FeedAgent> = {}): FeedAgent {
  return {
    ...{ ...ref(name), label: name, conflicts: [] },
    ...{ status: 'idle', harness: 'pi', turns: 3, toolCalls: 4, errors: 0, cost: 0.25, recording: true },
    ...{ pid: null, dir: `/ws/agents/${name}`, targets: [], tokens: 0, queued: 0, detail: '', since: 0 },
    ...{ lastActivity: 0, turn: 2, inTurn: false, alive: true, pauseAsked: false, hasRepo: true, worktree: null },
    ...{ base: null, request: null, port: null, dev: null },
    ...{
      check: null,
      cells: '121',
      lastCommit: null,
      question: null,
      dropped: 0,
      recordingError: null,
      skippedLines: 0,
    },
    ...{ mode: null, model: null, context: null, waitsFor: [] },
    ...{ unpricedTokens: 0, project: null, task: null, unread: false, replyEnd: null, question: null },
    ...more,
  };
}

export const turns = (count: number) =>
  Array.from({ length: count }, (_, turn) => [
    { event: 'turn_start', turn },
    { event: 'tool_call', tool: 'edit', input: { path: `file-${turn}.ts` } },
    { event: 'turn_end', commit: 'c0ffee0' },
  ]).flat();

/** A turn's words as its log has them. */
const loggedMessages = ({ prompt, reply, tools }) => [
  ...(prompt ? [{ role: 'user', text: prompt }] : []),
  ...(reply ? [{ role: 'assistant', text: reply }] : []),
  ...tools.map(({ tool, subject, message = '' }) => ({ role: 'tool', tool, input: subject, text: message })),
];

export const PLAN = { title: 'Do it?', lines: [], files: [] };

/** The dashboard on a feed that the test writes, with a dispatch that records what it is asked. */
export async function show(agents: FeedAgent[], { events = turns(3) as object[], readOnly = false, queue = [] } = {}) {
  const listeners: (() => void)[] = [];
  const publish = (data: Partial<FeedData>) => {
    feed.data = { ...feed.data, ...data };
    for (const listener of listeners) listener();
  };
  const timeline = newTimeline();
  for (const event of events) applyToTimeline(timeline, event as never);
  const messages = new Map(timeline.turns.map((turn) => [turn.turn, loggedMessages(turn)]));
  const shown = { timeline, isWhole: true, queue };
  const feed = {
    focusWork: () => undefined,
    focusWords(turn) {
      feed.data = { ...feed.data, words: [...feed.data.words, { ...turn, messages: messages.get(turn.turn) }] };
    },
    markRead: vi.fn(),
    keepNote: (note) => publish({ notes: [...feed.data.notes.filter(({ id }) => id !== note.id), note] }),
    dropNotes: (ids) => publish({ notes: feed.data.notes.filter(({ id }) => !ids.includes(id)) }),
    data: { ...EMPTY_FEED, workspace: '/ws', agents } as FeedData,
    subscribe: (listener) => listeners.push(listener),
    refresh: () => undefined,
    show: () => undefined,
    focus(focus) {
      if (focus?.agent.name !== feed.data.shown?.agent.name)
        publish({ shown: focus && { agent: focus.agent, ...shown } });
    },
  };
  return { feed, publish, ...(await showFeed(feed, readOnly)) };
}

export async function showFeed(feed: Feed, readOnly: boolean) {
  const dispatch = {
    plan: vi.fn(async (_request): Promise<PlanReply> => ({ plan: PLAN })),
    apply: vi.fn(async (_request, _plan, _progress): Promise<Reply> => ({ outcome: { message: 'It is done.' } })),
  };
  const terminal = {
    edit: vi.fn(),
    editFile: vi.fn(),
    visit: vi.fn(),
    visitBeside: vi.fn(() => false),
    background: vi.fn(),
  };
  const sent: SentPrompt[] = [];
  const lookups = {
    find: vi.fn(async (_lookup): Promise<Found> => ({})),
    modesOf: (harness: string) => (harness === 'demo' ? [...MODES] : []),
    imageAt: vi.fn((path: string): string => {
      throw new Refusal('no_such_image', `${path} is not a file.`, '');
    }),
    sentIn: () => sent,
    keepSent: (_workspace, prompt) => sent.unshift(prompt),
  };
  const settings = {
    title: 'shop',
    harnesses: () => ['pi', 'demo'],
    home: '/home/me',
    mouse: false,
    readOnly,
    demo: false,
    colour: true,
  };
  const app = render(<Dashboard {...{ feed, dispatch, lookups, terminal, settings }} />);
  onTestFinished(() => app.unmount());
  const screen = () => stripAnsi(app.lastFrame() ?? '');
  const sees = (text: string | RegExp) => expect.poll(screen, { interval: 5, timeout: 10_000 }).toMatch(text);
  async function resize(columns: number, rows: number) {
    Object.defineProperties(app.stdout, {
      columns: { value: columns, configurable: true },
      rows: { value: rows, configurable: true },
    });
    app.stdout.emit('resize');
    await expect.poll(() => screen().split('\n').length, { interval: 5 }).toBe(rows);
  }
  await expect.poll(() => app.stdin.listenerCount('readable'), { interval: 5 }).toBeGreaterThan(0);
  await resize(100, 23);
  return {
    dispatch,
    lookups,
    terminal,
    screen,
    sees,
    resize,
    raw: () => app.lastFrame() ?? '',
    press: (...keys: string[]) => {
      for (const key of keys) app.stdin.write(key);
    },
    planned: () => dispatch.plan.mock.calls.map(([{ action, input }]) => ({ action, input })),
    applied: () => dispatch.apply.mock.calls.map(([{ action, input }]) => ({ action, input })),
  };
}
