import type { HandoffView } from '../../domain/feed';
import { ageText, HANDOFF_PATH, type HandoffStatus, syncText, TOKEN_BUDGET } from '../../domain/handoff';
import type { ParityState, ParityTable } from '../../domain/parity';
import { problemText } from '../../domain/refusal';
import { clip, gap, type Line, pad, spaced, span, type Tone, wrap } from '../parts/line';

const STATES: Record<ParityState, [glyph: string, tone: Tone]> = {
  present: ['✓', 'good'],
  missing: ['✗', 'bad'],
  different: ['≠', 'warn'],
  exempt: ['·', 'faint'],
  unsupported: ['–', 'faint'],
  unknown: ['?', 'warn'],
};
const COLUMN = 7;

export const PARITY_LEGEND = Object.entries(STATES)
  .map(([state, [glyph]]) => `${glyph} ${state}`)
  .join('  ');

export function statusLine(status: HandoffStatus, now: number): Line {
  const { saved, pushed, tokens, updatedAt } = status;
  const isSettled = saved && pushed !== false;
  return spaced([
    span(`${isSettled ? '✓' : '▲'} ${syncText(status)}`, isSettled ? 'good' : 'warn'),
    span(ageText(updatedAt, now)),
    span(`${tokens} of ${TOKEN_BUDGET} tokens`, tokens > TOKEN_BUDGET ? 'bad' : 'faint'),
  ]);
}

export function fileLines({ status, problems }: HandoffView, width: number): Line[] {
  const troubles = [...problems, ...(status?.failure ? [status.failure] : [])];
  const told = troubles.flatMap((problem) => wrap(`✗ ${problemText(problem)}`, width, 'bad'));
  if (!status) return [...told, ...wrap(`There is no ${HANDOFF_PATH} here yet. Press n to write one.`, width)];
  const lines = status.text.trimEnd().split('\n');
  return [
    ...told,
    ...lines.flatMap((line) => (line ? wrap(line, width, line.startsWith('#') ? 'strong' : 'plain') : [[]])),
  ];
}

export function parityLines({ harnesses, rows, warnings }: ParityTable, width: number): Line[] {
  const told = warnings.flatMap((warning) => wrap(warning, width, 'warn'));
  if (!rows.length) return [...told, ...wrap('No harness has a skill or an MCP server.', width, 'faint')];
  const longest = rows.reduce((most, { name }) => Math.max(most, span(name).width), 0) + COLUMN + 2;
  const column = Math.max(COLUMN, ...harnesses.map(({ name }) => name.length + 1));
  const room = Math.max(1, Math.min(longest, width - harnesses.length * column));
  const head = [gap(room), ...harnesses.flatMap(({ name }) => pad([span(name, 'faint')], column))];
  const body = rows.map((row) => [
    ...pad(clip([...pad([span(row.kind, 'faint')], COLUMN), span(row.name)], room - 1), room),
    ...Object.values(row.states).flatMap((state) => pad([span(...STATES[state])], column)),
    span(row.note, 'faint'),
  ]);
  return [...told, head, ...body];
}
