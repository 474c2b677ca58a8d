import { imageSize } from 'image-size';
import { abridge } from '../../domain/events';
import type { TranscriptItem } from '../../domain/message';

/** Makes a conversation short enough for a model. It keeps the prompts and the latest turns for as long as it can. */

/** Code takes about three bytes to a token, and prose four. */
const BYTES_PER_TOKEN = 3;
/** The rest of the window is for the harness's own instructions, and for the work that follows. */
const SHARE_OF_WINDOW = 0.6;
const IMAGE_BYTES = 1600 * BYTES_PER_TOKEN;
const FRAME_BYTES = 100;
/** What the providers' APIs all take. */
const IMAGE_LIMITS = { types: /^image\/(png|jpeg|gif|webp)$/, count: 20, each: 5_000_000, all: 15_000_000 };

/**
 * Anthropic refuses every request that has a larger image among more than 20. The agent adds images of its own, so even
 * a single large one could end its conversation for good.
 */
const MOST_PIXELS = 2000;

const NO_OUTPUT = '[This output is left out, to save room.]';
export const NO_WORK = '[The work that followed is left out. The files hold its result.]';

export interface Losses {
  images: number;
  outputs: number;
  /** Replies and tool calls. */
  work: number;
  prompts: number;
  /** Texts that lost their middle. */
  shortened: number;
}

function sizeOf(entry: TranscriptItem | undefined): number {
  if (!entry) return 0;
  const { text, input = '', images = [] } = entry;
  return Buffer.byteLength(text + JSON.stringify(input)) + images.length * IMAGE_BYTES + FRAME_BYTES;
}

function withoutMiddle(text: string, bytes: number): string {
  const whole = Buffer.from(text);
  if (whole.length <= bytes) return text;
  const half = Math.floor(bytes / 2);
  return `${whole.subarray(0, half)}\n[… left out, to save room …]\n${whole.subarray(whole.length - half)}`;
}

function shorten<T extends TranscriptItem>(entry: T, bytes: number): T {
  const input = JSON.stringify(entry.input ?? '');
  // An input that is cut no longer fits its tool, so the call becomes text.
  const cut =
    Buffer.byteLength(input) > bytes / 2 ? withoutMiddle(JSON.stringify(abridge(entry.input)), bytes / 2) : '';
  return { ...entry, text: withoutMiddle(entry.text, cut ? bytes / 2 : bytes), input: cut || entry.input };
}

/** 0 for an image whose header cannot be read. */
function longestSide(base64: string): number {
  try {
    const { width, height } = imageSize(Buffer.from(base64, 'base64'));
    return Math.max(width, height);
  } catch {
    return 0;
  }
}

function withUsableImages<T extends TranscriptItem>(entries: readonly T[], mostPixels: number, losses: Losses): T[] {
  let [count, bytes] = [0, 0];
  const newestFirst = entries.toReversed().map((entry) => {
    const images = entry.images?.filter(({ mediaType, data }) => {
      if (!IMAGE_LIMITS.types.test(mediaType) || data.length > IMAGE_LIMITS.each) return false;
      if (count >= IMAGE_LIMITS.count || longestSide(data) > mostPixels) return false;
      [count, bytes] = [count + 1, bytes + data.length];
      return bytes <= IMAGE_LIMITS.all;
    });
    const lost = (entry.images?.length ?? 0) - (images?.length ?? 0);
    losses.images += lost;
    return lost ? { ...entry, images, text: `${entry.text}\n[An image is left out.]`.trim() } : entry;
  });
  return newestFirst.reverse();
}

/** Where the latest entries begin: those that take a third of the room, and at least the last. */
function startOfLatest(entries: readonly TranscriptItem[], room: number, most: number): number {
  let used = 0;
  const lastOld = entries.findLastIndex((entry) => {
    used += Math.min(sizeOf(entry), most);
    return used > room / 3;
  });
  return Math.min(lastOld + 1, entries.length - 1);
}

export function fitToWindow<T extends TranscriptItem>(
  all: readonly T[],
  tokens: number,
  mostPixels = MOST_PIXELS,
): { entries: T[]; losses: Losses } {
  const losses: Losses = { images: 0, outputs: 0, work: 0, prompts: 0, shortened: 0 };
  const usable = withUsableImages(all, mostPixels, losses);
  const room = tokens * SHARE_OF_WINDOW * BYTES_PER_TOKEN;
  const most = room / 8;
  const latest = startOfLatest(usable, room, most);
  const entries: (T | undefined)[] = usable;
  let size = usable.reduce((sum, entry) => sum + sizeOf(entry), 0);

  /** Changes entries before `end`, oldest first, until all fit. undefined drops one. */
  function reduce(loss: keyof Losses, end: number, change: (entry: T, at: number) => T | undefined): void {
    for (let at = 0; at < end && size > room; at++) {
      const entry = entries[at];
      const changed = entry && change(entry, at);
      if (changed === entry) continue;
      size += sizeOf(changed) - sizeOf(entry);
      entries[at] = changed;
      if (entry?.text !== NO_WORK) losses[loss]++;
    }
  }

  const firstPrompt = usable.findIndex(({ role }) => role === 'user');
  const isKeptLong = ({ role }: TranscriptItem): boolean => role === 'user' || role === 'summary';
  reduce('outputs', latest, (entry) =>
    entry.role === 'tool' && (entry.images || entry.text.length > NO_OUTPUT.length)
      ? { ...entry, text: NO_OUTPUT, images: undefined }
      : entry,
  );
  reduce('shortened', entries.length, (entry) =>
    entry.role !== 'user' && sizeOf({ ...entry, images: [] }) > most + FRAME_BYTES ? shorten(entry, most) : entry,
  );
  reduce('work', latest, (entry, at) => {
    if (isKeptLong(entry)) return entry;
    const followsPrompt = entries[at - 1]?.role === 'user';
    return followsPrompt ? { ...entry, role: 'assistant', text: NO_WORK, input: undefined, images: [] } : undefined;
  });
  reduce('shortened', entries.length, (entry) =>
    entry.role === 'user' && Buffer.byteLength(entry.text) > most ? shorten(entry, most) : entry,
  );
  reduce('prompts', latest, (entry, at) => (at <= firstPrompt + 1 || entry.role === 'summary' ? entry : undefined));
  return { entries: entries.filter((entry) => entry !== undefined), losses };
}
