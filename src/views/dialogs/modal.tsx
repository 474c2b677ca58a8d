import { Box } from 'ink';
import type { ReactElement } from 'react';
import { hints, offered } from '../keys';
import { type Line, spaced, widthOf } from '../parts/line';
import { Cursor, inside, Pane, type Size } from '../parts/pane';
import type { Place, Ui } from '../ui';

const USUAL_WIDTH = 84;

interface Layout extends Size {
  hintLines: Line[];
  /** The screen that it lies in the middle of. */
  within: Size;
}

export function modalWidth(size: Size, widest = USUAL_WIDTH): number {
  return inside({ ...size, width: Math.min(size.width, widest) }).width;
}

/** The room for a dialog's own lines, once its border and its keys are taken off. */
export function modalRoom(ui: Ui, place: Place, size: Size, widest = USUAL_WIDTH): Layout {
  const [width, { height }] = [modalWidth(size, widest), inside(size)];
  const hintLines: Line[] = [];
  // The first binding that has a key wins, so a later one is not offered.
  const bindings = offered(ui, [place]).filter(
    ({ keys: [key] }, at, all) => all.findIndex(({ keys }) => keys[0] === key) === at,
  );
  for (const hint of hints(ui, [{ ...place, bindings }])) {
    const joined = spaced([hintLines.at(-1) ?? false, hint]);
    if (hintLines.length && widthOf(joined) <= width) hintLines[hintLines.length - 1] = joined;
    else hintLines.push(hint);
  }
  if (height > 14) hintLines.unshift([]);
  return { width, height: Math.max(1, height - hintLines.length), hintLines, within: size };
}

interface ModalProps {
  room: Layout;
  title: string;
  aside?: Line;
  lines: readonly Line[];
  /** How many of the lines come and go as the user types. They do not move its top, while there is room below. */
  passing?: number;
}

export function Modal({ room, title, aside, lines, passing = 0 }: ModalProps): ReactElement {
  const { within } = room;
  const all = [...lines.slice(0, room.height), ...room.hintLines];
  const size = { width: room.width + 4, height: Math.min(within.height, all.length + 2) };
  const [left, spare] = [Math.floor((within.width - size.width) / 2), within.height - size.height];
  const top = Math.min(spare, Math.floor((spare + passing) / 2));
  return (
    <Box position="absolute" left={left} top={top}>
      <Pane {...size} title={title} aside={aside} lines={all} focused opaque />
      <Cursor lines={all} x={left + 2} y={top + 1} />
    </Box>
  );
}
