import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { FeedAgent } from '../../domain/feed';
import { newNote } from '../../domain/note';
import { type ReviewedFile, reviewMessage } from '../../domain/review';
import { plural } from '../../domain/text';
import { changeCounts } from '../agents/agent-lines';
import { browsing, refTo, selectedAgent } from '../agents/fleet';
import { sendForm } from '../agents/forms';
import { MARK_WIDTH, openAgent } from '../conversation/turns';
import { dropComment } from '../dialogs/drafts';
import { openForm } from '../dialogs/form';
import { movement, sideways } from '../keys';
import { CONFLICT_GLYPH } from '../landing/outlook';
import { endOf, isBefore, type PlacedLine, pageEndingAt, startOf } from '../parts/document';
import { gap, type Line, marked, spaced, span, spread, widthOf, wrap } from '../parts/line';
import { inside, Pane } from '../parts/pane';
import { pathLine } from '../parts/paths';
import { useList, WHEEL_LINES, within } from '../parts/scroll';
import { visit } from '../requests';
import { queryOf, searchKeys } from '../search';
import { agentKey } from '../starting';
import { type Place, type Ui, useFocus, type ViewProps } from '../ui';
import {
  commentsOf,
  diffDocument,
  diffPage,
  diffRoom,
  fileIndex,
  filesOf,
  isCommentOn,
  lineIndex,
  linesOf,
  reviewing,
  reviewPanes,
  selectedFile,
  turnOfLine,
} from './reviewing';

/** Lines kept in view around the selected one. */
const MARGIN = 2;

function selectFile(ui: Ui, wanted: number): void {
  const files = filesOf(ui) ?? [];
  const at = within(wanted, files.length - 1);
  if (at !== fileIndex(ui)) reviewing.set(ui, { path: files[at]?.path, line: undefined, top: startOf(0) });
}

function selectLine(ui: Ui, wanted: number): void {
  const file = selectedFile(ui);
  if (!file) return;
  const room = diffRoom(ui);
  const line = within(wanted, linesOf(file).length - 1);
  const margin = room.height > 8 ? MARGIN : 0;
  const lowest = startOf(Math.max(0, line - margin));
  const highest = pageEndingAt(diffDocument(ui, file), endOf(line + margin), room);
  const { top } = diffPage(ui, file);
  const raised = isBefore(top, highest) ? highest : top;
  reviewing.set(ui, { path: file.path, line, top: isBefore(lowest, raised) ? lowest : raised });
}

function move(ui: Ui, by: number): void {
  if (reviewing.of(ui).pane === 'files') selectFile(ui, fileIndex(ui) + by);
  else selectLine(ui, lineIndex(ui) + by);
}

/** It goes through every file, and round the end. A file's name matches too. */
function findInReview(ui: Ui, query: string, by: 1 | -1): boolean {
  const files = filesOf(ui) ?? [];
  const holds = (text: string): boolean => text.toLowerCase().includes(query.toLowerCase());
  const [start, from] = [fileIndex(ui), lineIndex(ui)];
  for (let step = 0; step <= files.length; step++) {
    const at = (start + by * step + files.length) % files.length;
    const file = files[at];
    if (!file || !holds(file.text)) continue;
    const matches = linesOf(file).flatMap(({ text }, line) =>
      holds(text) || (!line && holds(file.path)) ? [line] : [],
    );
    const line = (by > 0 ? matches : matches.reverse()).find((match) => step > 0 || (match - from) * by > 0);
    if (line === undefined) continue;
    selectFile(ui, at);
    selectLine(ui, line);
    reviewing.set(ui, { pane: 'diff' });
    return true;
  }
  return false;
}

function comment(ui: Ui, agent: FeedAgent): void {
  const { workspace, name } = agent;
  const [file, at] = [selectedFile(ui), lineIndex(ui)];
  const line = linesOf(file)[at];
  if (!file || !line) return;
  const place = { path: file.path, number: line.number, isRemoved: line.kind === 'removed', code: line.text };
  const earlier = commentsOf(ui).find((other) => isCommentOn(file, line.number === undefined ? 0 : at, other));
  const save = (text?: string): void => {
    // It gets a new id, so a message that holds its old text does not take it along.
    if (text) ui.feed.keepNote({ ...newNote(name, Date.now()), workspace, kind: 'comment', ...place, text });
    if (earlier) dropComment(ui, earlier);
  };
  openForm<{ text?: string }>(ui, {
    title: `Comment on ${file.path}${line.number ? `:${line.number}` : ''}`,
    verb: 'keep',
    draft: `comment ${file.path}:${line.number ?? ''}${place.isRemoved ? ' removed' : ''}`,
    agent,
    fields: [
      {
        name: 'text',
        label: 'Comment',
        hint: 'empty removes it',
        kind: 'asked',
        offers: 'files',
        initial: earlier?.text,
      },
    ],
    request: ({ text }) => void save(text),
  });
}

function sendComments(ui: Ui, agent: FeedAgent): void {
  const form = sendForm(agent, reviewMessage(commentsOf(ui)));
  const title = `${plural(commentsOf(ui).length, 'comment')} for ${agent.label}`;
  openForm(ui, { ...form, title, draft: 'comments', comments: commentsOf(ui) });
}

function selectedLineTurn(ui: Ui): number | undefined {
  const file = selectedFile(ui);
  return file && turnOfLine(ui, file, lineIndex(ui));
}

function editFile(ui: Ui): void {
  const file = selectedFile(ui);
  const line = linesOf(file)[lineIndex(ui)];
  const agent = selectedAgent(ui);
  if (file && agent) visit(ui, agent, file.folder, { path: `${file.folder}/${file.path}`, line: line?.number });
}

function needsFile(ui: Ui): string | undefined {
  return selectedFile(ui) ? undefined : 'There is no file to review.';
}

export const REVIEW: Place = {
  title: 'In a review',
  bindings: [
    ...movement((ui) => diffRoom(ui).height - 1, move),
    {
      keys: [']', '['],
      label: 'next file',
      help: 'Go to the next file, the one before',
      unavailable: needsFile,
      run: (ui, key) => selectFile(ui, fileIndex(ui) + (key === ']' ? 1 : -1)),
    },
    sideways('Move between the files and the diff', (ui, by) => reviewing.set(ui, { pane: by < 0 ? 'files' : 'diff' })),
    { keys: ['enter'], help: 'Go to the diff', run: (ui) => reviewing.set(ui, { pane: 'diff' }) },
    agentKey({
      keys: ['c'],
      label: 'comment',
      help: 'Comment on the selected line, or change that comment',
      action: 'send',
      unavailable: needsFile,
      run: comment,
    }),
    agentKey({
      keys: ['i'],
      label: 'send comments',
      help: 'Send your comments to the agent, as one message',
      action: 'send',
      when: (ui) => commentsOf(ui).length > 0,
      run: sendComments,
    }),
    agentKey({
      keys: ['t'],
      label: 'its turn',
      help: 'Go to the turn that wrote the selected line',
      unavailable: (ui) => (selectedLineTurn(ui) === undefined ? 'Select a line that a turn wrote.' : undefined),
      reads: true,
      run: (ui, agent) => openAgent(ui, agent, selectedLineTurn(ui)),
    }),
    {
      keys: ['e'],
      label: 'edit',
      help: 'Open the file in `$EDITOR`',
      dangerous: true,
      unavailable: needsFile,
      run: editFile,
    },
    ...searchKeys('Search all the files', findInReview),
    { keys: ['esc'], label: 'back', help: 'Go back', run: (ui) => browsing.set(ui, { view: reviewing.of(ui).from }) },
  ],
};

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
