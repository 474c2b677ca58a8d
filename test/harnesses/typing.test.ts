import { expect, onTestFinished, test, vi } from 'vitest';
import { typeInto } from '../../src/core/harness/typing';
import { pasteText, pressKey, readScreen } from '../../src/data/os/tmux';
import { INPUT_BOX } from '../../src/harnesses/claude/input-box';

vi.mock('../../src/data/os/tmux');

const RULE = '─'.repeat(20);
const box = (line: string, y = 1) => ({
  lines: [RULE, line, RULE, ''],
  cursor: { x: line.length, y },
  isScrolled: false,
});

/** Types into a box whose cursor is elsewhere at some looks after the paste. Gives the looks that Enter followed. */
async function typeWhile(isAway: (look: number) => boolean, text = 'Hello.') {
  vi.resetAllMocks();
  const entered = [];
  let looks = 0;
  vi.mocked(readScreen).mockImplementation(() =>
    vi.mocked(pasteText).mock.calls.length ? box('❯ Hello.', isAway(++looks) ? 3 : 1) : box('❯ '),
  );
  vi.mocked(pressKey).mockImplementation(() => entered.push(looks));
  const delivery = {
    pane: { socket: '', server: '', id: '' },
    take: () => ({ text }),
    hasArrived: () => entered.length > 0,
  };
  await typeInto(INPUT_BOX, delivery);
  expect(pasteText).toHaveBeenCalledOnce();
  return entered;
}

test.each([1, 2])('a message is submitted once though look %i catches the box being redrawn', async (away) => {
  const entered = await typeWhile((look) => look === away);
  expect(entered).toHaveLength(1);
  expect(entered[0]).toBeGreaterThan(away);
});

test('Enter is never pressed once a dialog has taken the focus', async () => {
  expect(await typeWhile((look) => look > 1)).toEqual([]);
});

test('a message of many lines is submitted though the harness takes ten seconds to draw it', async () => {
  const now = performance.now;
  let busyMs = 0;
  performance.now = () => now.call(performance) + busyMs;
  onTestFinished(() => {
    performance.now = now;
  });
  const isDrawing = (look: number) => {
    busyMs = Math.min(look, 10) * 1000;
    return look < 10;
  };
  expect(await typeWhile(isDrawing, 'A line.\n'.repeat(400))).toHaveLength(1);
});
