import { Box } from 'ink';
import type { ReactElement } from 'react';
import { HANDOFF_PATH } from '../../domain/handoff';
import { isAtParity } from '../../domain/parity';
import { problemOf, problemText } from '../../domain/refusal';
import type { Form } from '../dialogs/fields';
import { bodySize } from '../frame';
import { movement, sideways } from '../keys';
import { gap, type Line, span } from '../parts/line';
import { inside, Lines, Pane, type Size } from '../parts/pane';
import { windowAt, within } from '../parts/scroll';
import { startKey } from '../starting';
import { type Place, type Screen, Slice, type Ui, type ViewProps } from '../ui';
import { fileLines, PARITY_LEGEND, parityLines, statusLine } from './lines';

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
  const { state } = ui;
  const { status } = state.data.handoff;
  const { file, parity } = layout(ui, size);
  return (
    <>
      <Lines lines={[status ? [gap(1), ...statusLine(status, state.now)] : []]} width={size.width} />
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
