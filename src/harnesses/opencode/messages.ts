import { unknownFormat } from '../../core/harness/conversation';
import { knownLines, parseAs } from '../../core/harness/parsing';
import type { AnsweredCall, Image, ModelMessage, TranscriptItem } from '../../domain/message';
import { hasFailed, LineSchema, type Part, type SessionMessage, textOf } from './schemas';

/** Stands for the model in a conversation from another harness, until a launch knows which will go on with it. */
export const NO_MODEL = { providerID: 'mission-control', modelID: 'unknown' };

function imagesIn(files: readonly { url?: string }[] = []): Image[] | undefined {
  const images = files.flatMap(({ url = '' }) => {
    const [start, mediaType] = /^data:(image\/[^;]+);base64,/.exec(url) ?? [];
    return start && mediaType ? { mediaType, data: url.slice(start.length) } : [];
  });
  return images.length ? images : undefined;
}

function resultOf(part: Part): TranscriptItem[] {
  const { callID: callId, state } = part;
  const text = state?.output ?? state?.error;
  return text === undefined
    ? []
    : [{ role: 'result', callId, text, error: hasFailed(part), images: imagesIn(state?.attachments) }];
}

function entriesOf({ info, parts }: SessionMessage): TranscriptItem[] {
  const [text, images] = [textOf(parts), imagesIn(parts)];
  if (info.role === 'user') return text || images ? [{ role: 'user', text, images }] : [];
  const said: TranscriptItem[] = text.trim() ? [{ role: info.summary === true ? 'summary' : 'assistant', text }] : [];
  const calls = parts.filter(({ type }) => type === 'tool');
  const asked = calls.map(
    ({ tool, callID, state }): TranscriptItem => ({
      role: 'tool',
      text: '',
      tool,
      callId: callID,
      input: state?.input,
    }),
  );
  return [...said, ...asked, ...calls.flatMap(resultOf)];
}

export function read(lines: readonly string[]): TranscriptItem[] {
  const messages = knownLines(LineSchema, lines).filter((line) => 'info' in line);
  return messages.flatMap((line) => entriesOf(line).map((entry) => ({ ...entry, at: line.at })));
}

export function cut(sources: string[]): string[] {
  const kept = new Map<string, string>();
  for (const source of sources) {
    const line = parseAs(LineSchema, source);
    if (!line) throw unknownFormat('OpenCode');
    if ('info' in line) kept.set(line.info.id, source);
    else kept.delete(line.removed);
  }
  return [...kept.values()];
}

export function fileOf({ mediaType, data }: Image): object {
  return { type: 'file', mime: mediaType, url: `data:${mediaType};base64,${data}` };
}

function callPart({ id, tool, input, output, error, images }: AnsweredCall, at: number): object {
  const outcome = error
    ? { status: 'error', error: output }
    : { status: 'completed', output, title: '', metadata: {}, attachments: images.map(fileOf) };
  return { type: 'tool', tool, callID: id, state: { input, ...outcome, time: { start: at, end: at } } };
}

export function write(
  messages: readonly ModelMessage[],
  { cwd, timestamp }: { cwd: string; timestamp: string },
): string[] {
  const at = Date.parse(timestamp);
  const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  let parentID = '';
  return messages.map((message, index) => {
    const common = { id: `msg_${index}`, sessionID: 'ses_0', role: message.role, agent: 'build' };
    const said = message.text ? [{ type: 'text', text: message.text }] : [];
    const lineOf = (info: object, more: object[]): string => {
      const parts = [...said, ...more].map((part) => ({ id: 'prt_0', messageID: common.id, ...part }));
      return JSON.stringify({ at, info: { ...common, ...info }, parts });
    };
    if (message.role === 'user') {
      parentID = common.id;
      return lineOf({ time: { created: at }, model: NO_MODEL }, message.images.map(fileOf));
    }
    const [time, finish] = [{ created: at, completed: at }, message.calls.length ? 'tool-calls' : 'stop'];
    const info = { time, parentID, ...NO_MODEL, mode: 'build', path: { cwd, root: cwd }, cost: 0, tokens, finish };
    const calls = message.calls.map((call) => callPart(call, at));
    return lineOf(info, calls);
  });
}
