import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { FeedAgent } from '../../domain/feed';
import type { ReviewedFile } from '../../domain/review';
import { changeCounts } from '../agents/agent-lines';
import { refTo, selectedAgent } from '../agents/fleet';
import { MARK_WIDTH } from '../conversation/layout';
import { useFocus } from '../focus';
import { CONFLICT_GLYPH } from '../landing/outlook';
import type { PlacedLine } from '../parts/document';
import { gap, type Line, marked, spaced, span, spread, widthOf, wrap } from '../parts/line';
import { inside, Pane } from '../parts/pane';
import { pathLine } from '../parts/paths';
import { useList, WHEEL_LINES } from '../parts/scroll';
import { queryOf } from '../search';
import type { Ui, ViewProps } from '../ui';
import { selectFile, selectLine } from './keys';
import {
  commentsOf,
  diffPage,
  diffRoom,
  fileIndex,
  filesOf,
  lineIndex,
  reviewing,
  reviewPanes,
  selectedFile,
  turnOfLine,
} from './reviewing';

interface PaneProps extends ViewProps {
  focused: boolean;
}

function fileRow(ui: Ui, file: ReviewedFile, width: number): Line {
  const hasComments = commentsOf(ui).some(({ path }) => path === file.path);
  const hasConflict = selectedAgent(ui)?.conflicts.some(({ files }) => files.includes(file.path));
  const right = spaced(
    [
      !!hasConflict && span(CONFLICT_GLYPH, 'warn'),
      hasComments && span('✎', 'warn'),
      file.isMerged ? span('merged', 'faint') : changeCounts(file),
    ],
    1,
  );
  return spread(pathLine(file.path, width - widthOf(right) - 1), right, width);
}

function Files({ ui, ...pane }: PaneProps): ReactElement {
  const files = filesOf(ui) ?? [];
  const selected = fileIndex(ui);
  const { first, ...list } = useList(
    files,
    selected,
    inside(pane),
    (file, width) => fileRow(ui, file, width),
    pane.focused,
  );
  return (
    <Pane
      {...pane}
      title="Files"
      {...list}
      mouse={{ click: (row) => selectFile(ui, first + row - 1), wheel: (by) => selectFile(ui, selected + by) }}
    />
  );
}

function Diff({ ui, file, ...pane }: PaneProps & { file: ReviewedFile }): ReactElement {
  const room = diffRoom(ui);
  const selected = lineIndex(ui);
  const { rows } = diffPage(ui, file);
  const turnAt = (line: number): Line => {
    const turn = turnOfLine(ui, file, line);
    return turn === undefined ? [] : [span(`turn ${turn}`, 'faint')];
  };
  const draw = ({ at, line }: PlacedLine): Line => {
    const [isFirst, isSelected] = [!at.block && !at.line, at.section === selected];
    const isNewTurn = turnOfLine(ui, file, at.section) !== turnOfLine(ui, file, at.section - 1);
    const aside = room.forTurn && isFirst && (isSelected || isNewTurn) ? turnAt(at.section) : [];
    const mark = isSelected && isFirst ? span('▸ ', pane.focused ? 'accent' : 'faint') : gap(MARK_WIDTH);
    return [mark, ...spread(marked(line, queryOf(ui)), aside, room.width + room.forTurn)];
  };
  const place = spaced(
    [!room.forTurn && turnAt(selected), span(`${fileIndex(ui) + 1}/${filesOf(ui)?.length}`, 'faint')],
    1,
  );
  const click = (row: number): void => {
    reviewing.set(ui, { pane: 'diff' });
    selectLine(ui, rows[row - 1]?.at.section ?? selected);
  };
  const wheel = (by: number): void =>
    selectLine(ui, (rows.at(by < 0 ? 0 : -1)?.at.section ?? 0) + by * (WHEEL_LINES - 2));
  const title = pathLine(file.path, inside(pane).width - widthOf(place) - 2, 'strong');
  return <Pane {...pane} title={title} aside={place} lines={rows.map(draw)} mouse={{ click, wheel }} />;
}

/** All of an agent's work, a file at a time. */
export function Review({ ui, agent, ...size }: ViewProps & { agent: FeedAgent }): ReactElement {
  const file = selectedFile(ui);
  useFocus(ui.feed, 'focusWork', {
    agents: [refTo(agent)],
    isReviewing: true,
    file: file && { folder: file.folder, path: file.path },
  });
  if (!file) {
    const why = filesOf(ui)
      ? (ui.state.data.review?.problem ?? `${agent.label} has changed no file.`)
      : 'Reading its work…';
    return <Pane {...size} title="Files" lines={wrap(why, inside(size).width, 'faint')} />;
  }
  const { pane } = reviewing.of(ui);
  const sizes = reviewPanes(size, pane);
  const hasKeys = !ui.state.dialog;
  return (
    <Box>
      {sizes.files && <Files ui={ui} {...sizes.files} focused={hasKeys && pane === 'files'} />}
      {sizes.diff && <Diff ui={ui} file={file} {...sizes.diff} focused={hasKeys && pane === 'diff'} />}
    </Box>
  );
}
