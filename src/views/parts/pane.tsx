import chalk, { type ForegroundColorName, type ModifierName } from 'chalk';
import { Box, Text, useCursor } from 'ink';
import { createContext, memo, type ReactElement, use } from 'react';
import { clip, gap, type Line, pad, span, type Tone, widthOf } from './line';
import { type MouseHandlers, useMouseArea } from './mouse';

export interface Size {
  width: number;
  height: number;
}

/** False under NO_COLOR, which leaves weight and inverse video. */
export const ColourContext = createContext(true);

/** Only the terminal's own palette, so its theme decides how they look on light and on dark. */
const COLOURS: Partial<Record<Tone, ForegroundColorName>> = {
  accent: 'cyan',
  good: 'green',
  warn: 'yellow',
  bad: 'red',
  special: 'magenta',
};
const MODIFIERS: Partial<Record<Tone, ModifierName>> = {
  faint: 'dim',
  strong: 'bold',
  italic: 'italic',
  selected: 'inverse',
};

function isSame(a: Line, b: Line): boolean {
  return a.length === b.length && a.every(({ text, tone }, at) => text === b[at]?.text && tone === b[at].tone);
}

/** One styled string for the whole line. Ink would walk an element for each span in every frame, changed or not. */
function Spans({ line }: { line: Line }): ReactElement {
  const colour = use(ColourContext);
  let styled = '';
  for (const { text, tone } of line) {
    const style = MODIFIERS[tone] ?? (colour && COLOURS[tone]);
    styled += style ? chalk[style](text) : text;
  }
  return <Text wrap="truncate">{widthOf(line) ? styled : ' '}</Text>;
}

const Row = memo(Spans, (before, after) => isSame(before.line, after.line));

export function Lines({ lines, width }: { lines: readonly Line[]; width: number }): ReactElement[] {
  // biome-ignore lint/suspicious/noArrayIndexKey: a row has no identity but its place
  return lines.map((line, at) => <Row key={at} line={clip(line, width)} />);
}

function CursorAt(place: { x: number; y: number }): null {
  useCursor().setCursorPosition(place);
  return null;
}

/** Puts the terminal's cursor where `lines` have theirs, since an input method draws there. They begin at `x`, `y`. */
export function Cursor({ lines, x, y }: { lines: readonly Line[]; x: number; y: number }): ReactElement | null {
  const columns = lines.map((line) => line.findIndex(({ tone }) => tone === 'cursor'));
  const row = columns.findIndex((column) => column >= 0);
  return row < 0 ? null : <CursorAt x={x + widthOf(lines[row]?.slice(0, columns[row]) ?? [])} y={y + row} />;
}

/** The room inside a pane's border and margin. */
export function inside({ width, height }: Size): Size {
  return { width: Math.max(1, width - 4), height: Math.max(0, height - 2) };
}

interface PaneProps extends Size {
  title: Line | string;
  /** Shown at the right of the top border, if the title leaves room. */
  aside?: Line;
  /** Shown at the right of the bottom border. */
  below?: Line;
  lines: readonly Line[];
  focused?: boolean;
  /** The border's tone when it is not focused. */
  tone?: Tone;
  /** Hides what is drawn beneath it. */
  opaque?: boolean;
  mouse?: MouseHandlers;
}

export function Pane({
  title: heading,
  aside = [],
  below = [],
  lines,
  focused,
  tone = 'faint',
  opaque,
  mouse,
  ...size
}: PaneProps): ReactElement {
  const box = useMouseArea(mouse);
  const title = typeof heading === 'string' ? [span(heading, 'strong')] : heading;
  const room = inside(size);
  const borderTone = focused ? 'accent' : tone;
  const shown = opaque
    ? Array.from({ length: room.height }, (_, at) => [gap(1), ...pad(lines[at] ?? [], room.width), gap(1)])
    : lines.slice(0, room.height);
  const hasAside = widthOf(aside) > 0 && widthOf(title) + widthOf(aside) + 2 <= room.width;
  return (
    <Box
      ref={box}
      {...size}
      flexShrink={0}
      flexDirection="column"
      paddingX={opaque ? 0 : 1}
      borderStyle={focused ? 'bold' : 'round'}
      borderColor={use(ColourContext) ? COLOURS[borderTone] : undefined}
      borderDimColor={borderTone === 'faint'}
    >
      <Box position="absolute" top={-1} left={0}>
        <Row line={[gap(1), ...clip(title, room.width), gap(1)]} />
      </Box>
      {hasAside && (
        <Box position="absolute" top={-1} right={0}>
          <Row line={[gap(1), ...aside, gap(1)]} />
        </Box>
      )}
      {below.length > 0 && (
        <Box position="absolute" bottom={-1} right={0}>
          <Row line={[gap(1), ...below, gap(1)]} />
        </Box>
      )}
      <Lines lines={shown} width={room.width + (opaque ? 2 : 0)} />
    </Box>
  );
}
