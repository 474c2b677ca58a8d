import { join } from 'node:path';
import { instructionFileNames } from '../../core/harness/lookup';
import { type EditableText, readEditable } from '../../data/os/editable-text';
import { realPath } from '../../data/os/files';
import { HANDOFF_PATH } from '../../domain/handoff';
import { headingsOf, LABEL_LEVEL, replaceLines, splitLines, withoutOuterBlanks } from '../../domain/markdown';
import { HARNESSES } from '../../harnesses/list';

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

export function withPointers(text: string, blocks: readonly StateBlock[]): string {
  return blocks.reduceRight((whole, { at, end }) => replaceLines(whole, at, end, [POINTER]), text);
}
