import { join, relative } from 'node:path';
import { instructionFileNames } from '../../core/harness/lookup';
import { type EditableText, isEdited, readEditable, withParagraph } from '../../data/os/editable-text';
import { realPath } from '../../data/os/files';
import { HANDOFF_PATH } from '../../domain/handoff';
import { headingsOf, LABEL_LEVEL, replaceLines, splitLines, withoutOuterBlanks } from '../../domain/markdown';
import type { Plan, PlanFile } from '../../domain/plan';
import { HARNESSES } from '../../harnesses/list';
import {
  asBody,
  bodyOf,
  type Handoff,
  NOTHING,
  parseHandoff,
  parseValid,
  stamped,
  TITLES,
  withAllSections,
  withBody,
} from './document';
import { fileIn, type Project } from './project';
import { readFileIn, readLocal } from './versions';

/** A "Current State" block in a file of standing instructions, where it drifts from the hand-off. */
interface StateBlock {
  at: number;
  end: number;
  body: string[];
}

const POINTER = `The current state of the work is in \`${HANDOFF_PATH}\`: read it first, and keep it up to date.`;

/** Each file once, since CLAUDE.md is often a link to AGENTS.md. */
export function instructionFiles(root: string): EditableText[] {
  const paths = new Set(instructionFileNames(HARNESSES).map((name) => realPath(join(root, name))));
  return [...paths].filter((path) => path.startsWith(`${root}/`)).map((path) => readEditable(path));
}

export function stateBlocks(text: string): StateBlock[] {
  const lines = splitLines(text);
  const headings = headingsOf(lines).filter(({ level }) => level < LABEL_LEVEL);
  const blocks: StateBlock[] = [];
  for (const { at, end: start, level, name } of headings) {
    if (!/^(\d+ )?(project )?current state\b(?! (machine|manage))/.test(name)) continue;
    if (at < (blocks.at(-1)?.end ?? 0)) continue;
    const next = headings.find((other) => other.at > at && other.level <= level)?.at ?? lines.length;
    const body = withoutOuterBlanks(lines.slice(start, next));
    const end = lines.slice(0, next).findLastIndex((line) => line.trim()) + 1;
    const onlyPoints = body.length <= 1 && (body[0] ?? HANDOFF_PATH).includes(HANDOFF_PATH);
    if (!onlyPoints) blocks.push({ at, end, body });
  }
  return blocks;
}

function withPointers(text: string, blocks: readonly StateBlock[]): string {
  return blocks.reduceRight((whole, { at, end }) => replaceLines(whole, at, end, [POINTER]), text);
}

const HEAVY = ['*.png', '*.jpg', '*.jpeg', '*.gif', '*.webp', '*.jsonl', '*recovery*', '*snapshot*'];

/** A block's own Next, Blockers and Decisions go to those sections, and the rest of it to Active. */
function withBlock(handoff: Handoff, block: readonly string[]): Handoff {
  const parts = parseHandoff(block.join('\n')).sections;
  return parts.reduce((whole, { key, heading, lines }) => {
    const isFixed = Object.hasOwn(TITLES, key);
    const target = isFixed ? key : 'active';
    const moved = [...(isFixed ? [] : heading), ...lines].map((line) => line.replace(/^#{1,2} /, '### '));
    const added = moved.some((line) => /^(={3,}|-{3,}|<{7}|>{7})/.test(line)) ? asBody(moved.join('\n')) : moved;
    const old = bodyOf(whole, target);
    const text = withoutOuterBlanks(added);
    if (`\n${old.join('\n')}\n`.includes(`\n${text.join('\n')}\n`)) return whole;
    return withBody(whole, target, withoutOuterBlanks([...old, '', ...text]));
  }, handoff);
}

function withIgnores(file: EditableText): EditableText {
  const present = new Set(splitLines(file.text).map((line) => line.trim()));
  const missing = HEAVY.map((pattern) => `context/**/${pattern}`).filter((line) => !present.has(line));
  if (!missing.length) return file;
  return {
    ...file,
    // git reads no rule in UTF-16.
    encoding: 'utf-8',
    text: withParagraph(file.text, ['# Heavy recovery files beside the hand-off', ...missing].join('\n')),
  };
}

/** The files that `init` would change, with the hand-off first so that a block is never in neither place. */
export function initEdits(project: Project): EditableText[] {
  const checkout = project.home ?? project.here;
  const original = readFileIn(checkout) ?? null;
  const existing = original?.trim() ? original : readLocal(project).text;
  const found = existing === undefined ? NOTHING : parseValid(existing, fileIn(checkout));
  const sources = instructionFiles(checkout.path).map((file) => ({ file, blocks: stateBlocks(file.text) }));
  const blocks = sources.flatMap((source) => source.blocks);
  const filled = blocks.reduce((whole, { body }) => withBlock(whole, body), withAllSections(found));
  const text = existing !== undefined && !blocks.length ? existing : stamped(filled);
  return [
    { path: fileIn(checkout), original, text, encoding: 'utf-8' as const },
    ...sources.map(({ file, blocks }) => ({ ...file, text: withPointers(file.text, blocks) })),
    withIgnores(readEditable(join(checkout.path, '.gitignore'))),
  ].filter(isEdited);
}

function changedLines({ original, text }: EditableText): string[] {
  const [before, after] = [splitLines(original ?? ''), splitLines(text)];
  const only = (lines: string[], others: Set<string>, sign: string): string[] =>
    lines.filter((line) => line.trim() && !others.has(line)).map((line) => `  ${sign} ${line}`);
  return [...only(before, new Set(after), '-'), ...only(after, new Set(before), '+')];
}

export function initPlan(project: Project, edits: readonly EditableText[]): Plan {
  const root = project.repo;
  const files = edits.map(
    ({ path, original }): PlanFile => ({
      action: original === null ? 'add' : 'change',
      path: relative(root, path),
      root,
    }),
  );
  if (!edits.length)
    return { title: `${HANDOFF_PATH} is set up. Nothing to change.`, lines: [], files, nothingToDo: true };
  const lines = edits.flatMap((edit) => [`${relative(root, edit.path)}:`, ...changedLines(edit)]);
  return { title: `Set up the hand-off in ${root}`, lines: [...lines, ''], files, closing: 'Nothing is committed.' };
}
