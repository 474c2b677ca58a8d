import { isSameAgent } from '../../domain/agent';
import type { FeedAgent } from '../../domain/feed';
import type { KeptComment } from '../../domain/note';
import { type DiffLine, diffLines } from '../../domain/patch';
import type { LineComment, ReviewedFile } from '../../domain/review';
import { browsing, selectedAgent } from '../agents/fleet';
import { belowSummary, MARK_WIDTH } from '../conversation/turns';
import { diffBlock, numberWidth } from '../parts/diff-lines';
import { type Block, type Document, type Page, type Position, pageShowing, startOf } from '../parts/document';
import { keeper } from '../parts/kept';
import { gap, span } from '../parts/line';
import { inside, type Size } from '../parts/pane';
import { within } from '../parts/scroll';
import { hangingBlocks, textBlocks } from '../parts/wrapping';
import { endSearch } from '../search';
import { Slice, type Ui } from '../ui';

/** Where the user stands in a review, and what they have written. */

interface Reviewing {
  /** A path and not a position, since the agent may go on changing files. */
  path: string | undefined;
  /** The selected line of the diff, and the first on screen. */
  line: number | undefined;
  top: Position;
  pane: 'files' | 'diff';
  /** Where Esc leads. */
  from: 'grid' | 'conversation';
}

export const reviewing = new Slice<Reviewing>({
  path: undefined,
  line: undefined,
  top: startOf(0),
  pane: 'diff',
  from: 'grid',
});

const LIST_BESIDE_FROM = 76;
/** " turn 1234" on the right. */
const TURN_WIDTH = 9;

export function openReview(ui: Ui, agent: FeedAgent): void {
  const { view } = browsing.of(ui);
  reviewing.reset(ui, { from: view === 'review' ? reviewing.of(ui).from : view });
  browsing.set(ui, { selected: agent, view: 'review' });
  endSearch(ui);
}

export function filesOf(ui: Ui): readonly ReviewedFile[] | undefined {
  const { review } = ui.state.data;
  return review && isSameAgent(review.agent, selectedAgent(ui)) ? review.files : undefined;
}

export function fileIndex(ui: Ui): number {
  return Math.max(0, filesOf(ui)?.findIndex(({ path }) => path === reviewing.of(ui).path) ?? 0);
}

export function selectedFile(ui: Ui): ReviewedFile | undefined {
  return filesOf(ui)?.[fileIndex(ui)];
}

const parsed = keeper<{ lines: DiffLine[]; digits: number; blocks: Block[] }>();

function parse(file: ReviewedFile): ReturnType<typeof parsed> {
  return parsed(file, [], () => {
    const lines = diffLines(file);
    return { lines, digits: numberWidth(lines), blocks: [] };
  });
}

export function linesOf(file: ReviewedFile | undefined): readonly DiffLine[] {
  return file ? parse(file).lines : [];
}

/** A file opens on its first change. */
export function lineIndex(ui: Ui): number {
  const lines = linesOf(selectedFile(ui));
  const wanted = reviewing.of(ui).line ?? lines.findIndex(({ kind }) => kind === 'added' || kind === 'removed');
  return within(wanted, lines.length - 1);
}

/** Those for the selected agent that are not sent yet. */
export function commentsOf(ui: Ui): readonly KeptComment[] {
  const { workspace, name } = selectedAgent(ui) ?? {};
  return ui.state.data.notes
    .filter((note) => note.kind === 'comment')
    .filter((note) => note.workspace === workspace && note.agent === name);
}

/** A comment on no line in particular stands below the diff's first line. */
export function isCommentOn(file: ReviewedFile, at: number, { path, number, isRemoved }: LineComment): boolean {
  const line = linesOf(file)[at];
  if (path !== file.path) return false;
  return number === undefined ? at === 0 : number === line?.number && isRemoved === (line.kind === 'removed');
}

/** Each line of the diff is a section, with its comments. */
export function diffDocument(ui: Ui, file: ReviewedFile): Document {
  const { lines, digits, blocks } = parse(file);
  const written = commentsOf(ui);
  return {
    sections: lines.length,
    blocks(at): Block[] {
      blocks[at] ??= diffBlock(lines[at] ?? { kind: 'note', text: '' }, file.path, digits);
      const notes = written.filter((comment) => isCommentOn(file, at, comment));
      const lead = [gap(digits + 1), span('✎ ', 'warn')];
      return [blocks[at], ...notes.flatMap(({ text }) => hangingBlocks(lead, textBlocks(text, 'warn')))];
    },
  };
}

/** The turn that wrote a line of the diff, once that is known. */
export function turnOfLine(ui: Ui, file: ReviewedFile, at: number): number | undefined {
  const { lineTurns } = ui.state.data;
  const { kind, number = 0 } = linesOf(file)[at] ?? {};
  if (kind !== 'added' || lineTurns?.path !== file.path || lineTurns.folder !== file.folder) return undefined;
  return lineTurns.turns[number - 1] ?? undefined;
}

export function reviewPanes(
  { width, height }: Size,
  focus: Reviewing['pane'],
): Partial<Record<Reviewing['pane'], Size>> {
  if (width < LIST_BESIDE_FROM) return { [focus]: { width, height } };
  const left = Math.min(56, Math.floor(width * 0.32));
  return { files: { width: left, height }, diff: { width: width - left, height } };
}

/** The room for the diff's own lines. In a narrow pane the turn stands in the title instead. */
export function diffRoom(ui: Ui): Size & { forTurn: number } {
  const below = belowSummary(ui);
  const room = inside(reviewPanes(below, 'diff').diff ?? below);
  const forTurn = room.width >= 70 ? TURN_WIDTH : 0;
  return { height: room.height, width: room.width - MARK_WIDTH - forTurn, forTurn };
}

export function diffPage(ui: Ui, file: ReviewedFile): Page {
  return pageShowing(diffDocument(ui, file), reviewing.of(ui).top, lineIndex(ui), diffRoom(ui));
}
