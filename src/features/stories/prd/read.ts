import { extname } from 'node:path';
import { visit as visitJson } from 'jsonc-parser';
import { statOf } from '../../../data/os/files';
import { parseJsonc, readHumanText } from '../../../data/os/human-text';
import { messageOf, Refusal } from '../../../domain/refusal';
import { oneLine } from '../../../domain/text';
import { type Fence, fencesIn, outerMarkdownFence } from './fences';
import { looksLikeStory } from './fields';
import { findStories } from './find';
import { parseMarkdown } from './markdown';
import { bad, type Prd, prdOf } from './stories';

const MAX_PRD_BYTES = 8 * 1024 * 1024;
/** marked and yaml are slow on huge input. */
const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_DEPTH = 64;
const WEIGHTY_KEY = /^(id|title|name)$|(stories|tasks|features|epics|phases|criteria)$/i;

/** Of a repeated key only the last would count, so a second list or a missing "}, {" would lose stories. */
function parseJsonList(text: string): unknown {
  const value = parseJsonc(text);
  const keys: Set<string>[] = [];
  visitJson(text, {
    onObjectBegin: () => void keys.push(new Set()),
    onObjectEnd: () => void keys.pop(),
    onObjectProperty(key, _offset, _length, line): void {
      if (keys.at(-1)?.has(key) && WEIGHTY_KEY.test(key)) throw new Error(`a second "${key}" in line ${line + 1}`);
      keys.at(-1)?.add(key);
    },
  });
  return value;
}

function parseJsonLines(text: string): unknown[] {
  return text.split('\n').flatMap((line, at) => parseJsonc(line, at) ?? []);
}

function parseYaml(text: string): unknown {
  // Setting it up would slow the start of every command.
  const { isScalar, parseAllDocuments, visit }: typeof import('yaml') = require('yaml');
  const documents = parseAllDocuments(text, { merge: true }).map((document) => {
    const [error] = document.errors;
    if (error) throw new Error(error.message.split('\n')[0]?.replace(/:$/, ''));
    // As a number, the id 1.10 would be 1.1.
    visit(document, (_, node) => {
      if (isScalar(node) && typeof node.value === 'number') node.value = node.source;
    });
    return document.toJS() ?? [];
  });
  return documents.length === 1 ? documents[0] : documents.flat();
}

const FORMATS = {
  JSON: parseJsonList,
  'JSON lines': parseJsonLines,
  YAML: parseYaml,
  Markdown: parseMarkdown,
};

function formatOf(extension: string, text: string): keyof typeof FORMATS {
  if (['.yaml', '.yml'].includes(extension)) return 'YAML';
  const isOneToALine = ['.jsonl', '.ndjson'].includes(extension) ? /^\s*\{/ : /^\s*\{.*\}\s*\n\{/;
  if (isOneToALine.test(text.slice(0, 100_000))) return 'JSON lines';
  if (/^\s*(\{|\[\s*[{"\]]|\/[/*])/.test(text) || extension.startsWith('.json')) return 'JSON';
  return ['.md', '.markdown'].includes(extension) || /^[ \t]*([-*+]|\d+[.)]) \[.?\]/m.test(text) ? 'Markdown' : 'YAML';
}

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

function parseDocument(path: string, extension: string, text: string, warnings: string[]): unknown {
  const format = formatOf(extension, text);
  if (!format.startsWith('JSON') && text.length > MAX_TEXT_BYTES)
    throw bad(path, `is over 1 MB of ${format}`, 'Split it.');
  const tooDeep = bad(path, `is nested over ${MAX_DEPTH} levels deep`, 'Name a list of stories.');
  try {
    const document = FORMATS[format](text, warnings);
    if (isTooDeep(document)) throw tooDeep;
    return document;
  } catch (error) {
    if (error instanceof Refusal || error instanceof RangeError) throw tooDeep;
    const hint = 'Mend it. For a PRD in prose, use --from "$(cat FILE)".';
    throw bad(path, `is not ${format} (${oneLine(messageOf(error), 200)})`, hint);
  }
}

interface Reading {
  document?: unknown;
  warnings: string[];
  /** Why it does not parse. */
  error?: unknown;
  items: unknown[];
}

function tryReading(path: string, extension: string, text: string): Reading {
  const warnings: string[] = [];
  try {
    const document = parseDocument(path, extension, text, warnings);
    return { document, warnings, items: findStories(document, []).items };
  } catch (error) {
    return { error, warnings, items: [] };
  }
}

type FenceReading = Reading & { fence: Fence };

function isData({ language }: Fence): boolean {
  return /^(json|ya?ml)/.test(language);
}

function readFence(path: string, fence: Fence): FenceReading {
  return { ...tryReading(path, `.${fence.language}`, fence.text), fence };
}

function moreStoriesIn({ fence }: FenceReading): string {
  return `The code fence in line ${fence.line} looks like more stories, which are not built.`;
}

/** The file's own stories, or else those of its first code fence that has some. */
function bestReading(path: string, text: string): Reading {
  const outer = outerMarkdownFence(text);
  const fences = (outer ? [outer] : fencesIn(text)).map((fence) => readFence(path, fence));
  const whole = tryReading(path, extname(path).toLowerCase(), text);
  const filled = fences.filter(({ items }) => items.length);
  const [first, ...others] = filled;
  if (whole.items.length && !(outer && first)) {
    // The reader of Markdown has named the boxes in fences.
    const lists = filled.filter(({ items, fence }) => items.some(looksLikeStory) && !/\[[ x]\]/i.test(fence.text));
    return { ...whole, warnings: [...whole.warnings, ...lists.map(moreStoriesIn)] };
  }
  if (!first) return fences.find(({ error, fence }) => fence.isAlone || (error && isData(fence))) ?? whole;
  const { isAlone, line } = first.fence;
  const outside = isAlone ? [] : [`Only the code fence in line ${line} is read, and not the text around it.`];
  return { ...first, warnings: [...outside, ...others.map(moreStoriesIn), ...first.warnings] };
}

export function readPrd(path: string): Prd {
  if (!statOf(path)) throw bad(path, 'does not exist', 'Check the path after --prd.');
  const text = readHumanText(path, MAX_PRD_BYTES, 'bad_prd') ?? '';
  const { document, warnings, error } = bestReading(path, text.replace(/\r\n?/g, '\n'));
  if (error) throw error;
  return prdOf(path, document, warnings);
}
