import { type AnsweredCall, joinResults, type ModelMessage, type TranscriptItem } from '../../domain/message';
import { listSome, plural } from '../../domain/text';
import type { Harness } from '../harness/harness';
import { fitToWindow, type Losses } from './fit';

/** Turns the entries of one harness's transcript into the transcript of another. */

interface Translation {
  /** Absent where the entries hold no call. */
  from?: Harness;
  to: Harness;
  model: string | undefined;
  args?: readonly string[];
  cwd: string;
}

interface Translated {
  lines: string[];
  /** Sentences on what did not go across as it was. */
  remarks: string[];
}

/** A call that came straight after another, with no result between them, was made in the same reply. */
type Item = TranscriptItem & { isParallel: boolean };

const OURS = '[mission-control]';

function outputOf({ text, unfinished }: TranscriptItem): string {
  return unfinished ? '[The call was cut short, and gave no result.]' : text.trim() ? text : '[No output.]';
}

function callAsText(entry: TranscriptItem, title: string): string {
  const { tool, input, error } = entry;
  const given = typeof input === 'string' ? input : JSON.stringify(input ?? {});
  const outcome = error ? 'It failed' : 'It returned';
  return `[A record of a call to ${tool}, a tool of ${title}, with:\n${given}\n${outcome}:\n${outputOf(entry)}\n]`;
}

/** `asText` gets the name of each tool whose call had to become text. */
function toModelMessages(
  items: readonly Item[],
  { from, to, model, args }: Translation,
  asText: string[],
): ModelMessage[] {
  const messages: ModelMessage[] = [];
  const title = from?.title ?? 'another program';
  const tell = (text: string, images: TranscriptItem['images'] = []): number =>
    messages.push({ role: 'user', text, images });
  function reply(text: string, call?: AnsweredCall, isParallel = false): void {
    const last = messages.at(-1);
    if (last?.role !== 'assistant' || (last.calls.length && !isParallel)) {
      messages.push({ role: 'assistant', text, calls: call ? [call] : [] });
      return;
    }
    last.text = [last.text, text].filter(Boolean).join('\n\n');
    if (call) last.calls.push(call);
  }
  for (const [at, item] of items.entries()) {
    const { role, text, tool = '', images = [], error = false, isParallel } = item;
    if (role === 'user') tell(text, images);
    else if (role === 'summary') tell(`${OURS} ${title} summed up the conversation until here:\n${text}`);
    else if (role === 'note') tell(`${OURS} This came from ${title}, and not from the user:\n${text}`);
    else if (role === 'assistant') reply(text);
    if (role !== 'tool') continue;
    const common = [from?.transcript.toCommon(tool, item.input) ?? []].flat();
    const own = common.flatMap((call) => to.transcript.fromCommon(call, { model, args }) ?? []);
    if (own.length && own.length === common.length) {
      for (const [part, call] of own.entries()) {
        // Providers differ in what an id may look like.
        const id = part ? `call_${at}_${part}` : `call_${at}`;
        reply('', { ...call, id, output: outputOf(item), error, images }, isParallel || part > 0);
      }
    } else {
      asText.push(tool);
      reply(callAsText(item, title));
      if (images.length) tell(`${OURS} That call returned this image.`, images);
    }
  }
  if (messages[0]?.role !== 'assistant') return messages;
  return [{ role: 'user', text: `${OURS} The start of this conversation is left out.`, images: [] }, ...messages];
}

function lossRemarks({ images, outputs, work, prompts, shortened }: Losses, tokens: number): string[] {
  const cuts = [
    outputs && `the output of ${plural(outputs, 'older tool call')}`,
    work && `the oldest ${work} of its replies and tool calls`,
    prompts && plural(prompts, 'older prompt'),
    shortened && `the middle of ${plural(shortened, 'long text')}`,
  ].filter(Boolean);
  return [
    ...(cuts.length
      ? [`It is too long for a window of ${tokens} tokens, so this is left out: ${cuts.join('; ')}.`]
      : []),
    ...(images ? [`Left out as too many, too large or of a rare type: ${plural(images, 'image')}.`] : []),
  ];
}

export function translate(entries: readonly TranscriptItem[], translation: Translation): Translated {
  const { to, model, args, cwd } = translation;
  const lastSummary = entries.findLast(({ role }) => role === 'summary');
  const items = entries
    .filter((entry) => entry.role !== 'summary' || entry === lastSummary)
    .filter(({ role, text, images }) => role === 'tool' || role === 'result' || text.trim() || images?.length)
    .map((entry, at, all): Item => ({ ...entry, isParallel: entry.role === 'tool' && all[at - 1]?.role === 'tool' }));
  const tokens = to.transcript.contextWindow(model);
  const fitted = fitToWindow(joinResults(items), tokens, to.transcript.mostPixels);
  const asText: string[] = [];
  const messages = toModelMessages(fitted.entries, translation, asText);
  const tools = listSome([...new Set(asText)]);
  return {
    lines: messages.length
      ? to.transcript.write(messages, { cwd, timestamp: new Date().toISOString() }, { model, args })
      : [],
    remarks: [
      ...(asText.length
        ? [`Given as text, since ${to.title} has no such tool: ${plural(asText.length, 'call')} of ${tools}.`]
        : []),
      ...lossRemarks(fitted.losses, tokens),
    ],
  };
}
