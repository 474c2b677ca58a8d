import { join, relative } from 'node:path';
import { type EditableText, withParagraph } from '../../data/os/editable-text';
import { shortPath } from '../../data/os/home';
import { readHumanText } from '../../data/os/human-text';
import { headingsOf, outsideFences, replaceLines, splitLines } from '../../domain/markdown';
import { Refusal } from '../../domain/refusal';
import { oneLine } from '../../domain/text';
import type { Survey } from './survey';

const START = '<!-- mission-control:skills:start -->';
const END = '<!-- mission-control:skills:end -->';
const RULE = /^\s*\|?\s*:?-{2,}:?\s*(\|[\s:|-]*)$/;

async function descriptionOf(skill: string): Promise<string> {
  // Loaded here, so that no other command pays for it at its start.
  const { parseDocument } = await import('yaml');
  // Text from a web page has no-break spaces, which are no spaces to YAML.
  const text = (readHumanText(join(skill, 'SKILL.md')) ?? '').replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  const front = /^\s*---\s*\n([\s\S]*?)\n---/.exec(text)?.[1] ?? '';
  const [entry = '', raw = ''] = /^description *:(.*(?:\n+[ \t].*)*)/m.exec(front) ?? [];
  // "Use when: …" with no quotes is common, in this field and in others, and is no text to YAML.
  const sound = [front, entry].map((yaml) => parseDocument(yaml.trimEnd())).find(({ errors }) => !errors.length);
  const description = sound?.get('description');
  return typeof description === 'string' ? description : raw;
}

function cell(text: string): string {
  return oneLine(text, 200).replaceAll('|', '\\|').replaceAll('<', '&lt;');
}

async function indexOf({ wanted, options }: Survey): Promise<string[]> {
  const rows = [...wanted]
    .filter(([name]) => !options.only.has(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(async ([name, { scope, value }]) => {
      const folder = scope === 'user' ? shortPath(join(options.skills, name)) : relative(options.project ?? '', value);
      return `| ${cell(name)} | ${cell(await descriptionOf(value))} | ${cell(`${folder}/SKILL.md`)} |`;
    });
  return [START, '', '| Skill | Use it for | File |', '|---|---|---|', ...(await Promise.all(rows)), '', END];
}

/** A table whose first column is headed "skill", or else the first one under a heading about skills. */
function handKeptTable(lines: readonly string[]): [number, number] | undefined {
  const headings = headingsOf(lines);
  const tables = lines.flatMap((line, at) => (line.includes('|') && RULE.test(lines[at + 1] ?? '') ? [at] : []));
  const start =
    tables.find((at) => /^\W*skills?\b/i.test(lines[at] ?? '')) ??
    tables.find((at) => /\bskills?\b/.test(headings.findLast((heading) => heading.at < at)?.name ?? ''));
  if (start === undefined) return undefined;
  const end = lines.findIndex((line, at) => at > start && !line.includes('|'));
  return [start, end < 0 ? lines.length : end];
}

export function hasIndex({ text }: EditableText): boolean {
  return outsideFences(splitLines(text)).some((line) => line.trim() === START);
}

/** The file with a fresh index: between its markers, in place of a hand-kept table, or at its end. */
export async function withIndex(file: EditableText, found: Survey): Promise<EditableText> {
  const { path, text } = file;
  const lines = outsideFences(splitLines(text)).map((line) => line.trim());
  const [start, end] = [lines.indexOf(START), lines.indexOf(END)];
  if (start < 0 !== end < 0 || end < start) {
    throw new Refusal(
      'bad_markers',
      `${path} has only half of the skills index's markers.`,
      `It needs ${START}, then ${END}.`,
    );
  }
  const range = start < 0 ? handKeptTable(lines) : ([start, end + 1] as const);
  const index = await indexOf(found);
  if (!range) return { ...file, text: withParagraph(text, ['## Skills', '', ...index].join('\n')) };
  return { ...file, text: replaceLines(text, range[0], range[1], index) };
}
