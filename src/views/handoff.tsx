import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { HandoffView } from '../domain/feed';
import { ageText, HANDOFF_PATH, type HandoffStatus, syncText, TOKEN_BUDGET } from '../domain/handoff';
import { isAtParity, type ParityState, type ParityTable } from '../domain/parity';
import { problemOf, problemText } from '../domain/refusal';
import type { Form } from './dialogs/fields';
import { bodySize } from './frame';
import { movement, sideways } from './keys';
import { clip, gap, type Line, pad, spaced, span, type Tone, wrap } from './parts/line';
import { inside, Lines, Pane, type Size } from './parts/pane';
import { windowAt, within } from './parts/scroll';
import { startKey } from './starting';
import { type Place, type Screen, Slice, type Ui, type ViewProps } from './ui';

const STATES: Record<ParityState, [glyph: string, tone: Tone]> = {
  present: ['✓', 'good'],
  missing: ['✗', 'bad'],
  different: ['≠', 'warn'],
  exempt: ['·', 'faint'],
  unsupported: ['–', 'faint'],
  unknown: ['?', 'warn'],
};
const COLUMN = 7;

const PARITY_LEGEND = Object.entries(STATES)
  .map(([state, [glyph]]) => `${glyph} ${state}`)
  .join('  ');

function statusLine(status: HandoffStatus, now: number): Line {
  const { saved, pushed, tokens, updatedAt } = status;
  const isSettled = saved && pushed !== false;
  return spaced([
    span(`${isSettled ? '✓' : '▲'} ${syncText(status)}`, isSettled ? 'good' : 'warn'),
    span(ageText(updatedAt, now)),
    span(`${tokens} of ${TOKEN_BUDGET} tokens`, tokens > TOKEN_BUDGET ? 'bad' : 'faint'),
  ]);
}

function fileLines({ status, problems }: HandoffView, width: number): Line[] {
  const troubles = [...problems, ...(status?.failure ? [status.failure] : [])];
  const told = troubles.flatMap((problem) => wrap(`✗ ${problemText(problem)}`, width, 'bad'));
  if (!status) return [...told, ...wrap(`There is no ${HANDOFF_PATH} here yet. Press n to write one.`, width)];
  const lines = status.text.trimEnd().split('\n');
  return [
    ...told,
    ...lines.flatMap((line) => (line ? wrap(line, width, line.startsWith('#') ? 'strong' : 'plain') : [[]])),
  ];
}

function parityLines({ harnesses, rows, warnings }: ParityTable, width: number): Line[] {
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

type Part = 'file' | 'parity';

const reading = new Slice<{ part: Part; file: number; parity: number }>({ part: 'file', file: 0, parity: 0 });
const SIDE_BY_SIDE_FROM = 110;
const BOTH_FROM_ROWS = 16;

const DECISION_FORM: Form<{ decision: string }> = {
  draft: 'decision',
  title: 'Add a decision to the hand-off',
  verb: 'save',
  fields: [{ name: 'decision', label: 'Decision', hint: 'one line; it is dated and signed', kind: 'required' }],
  request: ({ decision }) => ({ action: 'handoff save', input: { decision: [decision] } }),
};

/** A small pane shows only the part that has the keys. */
function layout(ui: Ui, { width, height: all }: Size): Partial<Record<Part, Size>> {
  const height = all - 1;
  if (width >= SIDE_BY_SIDE_FROM) {
    const left = Math.round(width * 0.55);
    return { file: { width: left, height }, parity: { width: width - left, height } };
  }
  if (all < BOTH_FROM_ROWS) return { [reading.of(ui).part]: { width, height } };
  const below = Math.min(Math.floor(height / 3), (ui.state.data.handoff.parity?.rows.length ?? 0) + 3);
  return { file: { width, height: height - below }, parity: { width, height: below } };
}

function linesOf(ui: Ui, part: Part, width: number): Line[] {
  const { handoff } = ui.state.data;
  if (part === 'file') return fileLines(handoff, width);
  return handoff.parity ? parityLines(handoff.parity, width) : [];
}

function focusedRoom(ui: Ui): Size {
  return inside(layout(ui, bodySize(ui))[reading.of(ui).part] ?? bodySize(ui));
}

function scroll(ui: Ui, by: number): void {
  const { part, [part]: first } = reading.of(ui);
  const { width, height } = focusedRoom(ui);
  reading.set(ui, { [part]: within(first + by, linesOf(ui, part, width).length - height) });
}

function needsFile(ui: Ui): string | undefined {
  return ui.state.data.handoff.status ? undefined : 'There is no hand-off yet. Press n to write one.';
}

function edit(ui: Ui): void {
  const { path = '' } = ui.state.data.handoff.status ?? {};
  ui.suspend(() => ui.terminal.editFile(path)).then(
    () => ui.feed.refresh(),
    (error) => ui.say(`✗ ${problemText(problemOf(error))}`, 'bad'),
  );
}

const KEYS: Place = {
  title: 'Hand-off',
  bindings: [
    ...movement((ui) => focusedRoom(ui).height, scroll),
    {
      ...sideways('Go to the parity table, the file', (ui, by) =>
        reading.set(ui, { part: by > 0 ? 'parity' : 'file' }),
      ),
      label: 'parity',
      minor: true,
    },
    startKey(
      { keys: ['n'], label: 'new', help: 'Write the hand-off file', when: (ui) => !ui.state.data.handoff.status },
      { action: 'handoff init', input: {}, verb: 'write it' },
    ),
    {
      keys: ['e'],
      label: 'edit',
      help: 'Open the file in $EDITOR',
      dangerous: true,
      unavailable: needsFile,
      run: edit,
    },
    startKey(
      { keys: ['s'], label: 'save', help: 'Commit and push the file', unavailable: needsFile },
      { action: 'handoff save', input: {} },
    ),
    startKey(
      { keys: ['a'], label: 'decision', help: 'Add a decision, and save', unavailable: needsFile },
      DECISION_FORM,
    ),
    startKey(
      {
        keys: ['f'],
        label: 'fix parity',
        help: 'Add the missing skills and servers, after a preview',
        unavailable: (ui) => (ui.settings.demo ? "The demo leaves your harnesses' settings alone." : undefined),
      },
      { action: 'parity', input: { fix: true }, verb: 'mend' },
    ),
  ],
};

function PartPane({ ui, part, ...size }: ViewProps & { part: Part }): ReactElement {
  const room = inside(size);
  const { lines, aside } = windowAt(linesOf(ui, part, room.width), reading.of(ui)[part], room.height, (line) => line);
  const apart = ui.state.data.handoff.parity?.rows.filter((row) => !isAtParity(row)).length;
  const title =
    part === 'file'
      ? [span(HANDOFF_PATH, 'strong')]
      : [span('Parity', 'strong'), span(apart ? ` · ${apart} to mend` : '', 'warn')];
  return <Pane {...size} title={title} aside={aside} lines={lines} focused={reading.of(ui).part === part} />;
}

function Handoff({ ui, ...size }: ViewProps): ReactElement {
  const { status } = ui.state.data.handoff;
  const { file, parity } = layout(ui, size);
  return (
    <>
      <Lines lines={[status ? [gap(1), ...statusLine(status, ui.state.now)] : []]} width={size.width} />
      {size.height > 3 && (
        <Box flexDirection={size.width >= SIDE_BY_SIDE_FROM ? 'row' : 'column'}>
          {file && <PartPane ui={ui} part="file" {...file} />}
          {parity && <PartPane ui={ui} part="parity" {...parity} />}
        </Box>
      )}
    </>
  );
}

export const HANDOFF: Screen = {
  title: 'Hand-off',
  places: [KEYS],
  View: Handoff,
  shows: 'handoff',
  legend: [PARITY_LEGEND],
};
