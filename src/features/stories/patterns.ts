import { join } from 'node:path';
import { readEditable, writeEditable } from '../../data/os/editable-text';
import { withoutBom } from '../../data/os/encoding';
import { makeFolder } from '../../data/os/files';
import { readHumanText } from '../../data/os/human-text';
import { slugOf } from '../../data/os/user-folders';
import { lineEndOf } from '../../domain/markdown';
import { oneLine } from '../../domain/text';

/** What implementers noted about a project. The user may edit the file, and the next run's prompts get what it says. */

const MOST_BYTES = 1024 * 1024;
const MOST_USED = 20;
const HEADING = '# Patterns, one to a line. Edit them freely: the next run is given the last 20.';

export function patternsPath(root: string, project: string): string {
  return join(root, 'patterns', `${slugOf(project)}.md`);
}

function linesOf(text: string): string[] {
  const lines = withoutBom(text)
    .split(/[\r\n]/)
    .filter((line) => !line.startsWith('#'));
  return lines.map((line) => oneLine(line.replace(/^\s*[-*+] /, ''), 1000)).filter(Boolean);
}

/** Newest first, or undefined while there is no file. */
export function readPatterns(root: string, project: string): string[] | undefined {
  const text = readHumanText(patternsPath(root, project), MOST_BYTES);
  return text === undefined ? undefined : linesOf(text).slice(-MOST_USED).reverse();
}

/** `patterns` are newest first. */
export function addPatterns(root: string, project: string, patterns: readonly string[]): void {
  if (!patterns.length) return;
  const file = readEditable(patternsPath(root, project), MOST_BYTES);
  const text = file.original?.trimEnd() ?? `${HEADING}\n`;
  const added = patterns.filter((pattern) => !linesOf(text).includes(pattern)).toReversed();
  const lines = [text, ...added.map((pattern) => `- ${pattern}`), ''];
  makeFolder(join(root, 'patterns'), 0o700);
  writeEditable({ ...file, text: lines.join(lineEndOf(file.text)) }, 0o600);
}
