import { extname } from 'node:path';
import { isScalar, parseAllDocuments, visit } from 'yaml';
import { statOf } from '../../../data/os/files';
import { parseJsonc, readHumanText } from '../../../data/os/human-text';
import { messageOf, Refusal } from '../../../domain/refusal';
import { oneLine } from '../../../domain/text';
import { parseMarkdown } from './markdown';
import { bad, type Prd, prdOf } from './stories';

const MAX_PRD_BYTES = 8 * 1024 * 1024;
/** marked and yaml are slow on huge input. */
const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_DEPTH = 64;

function parseJsonLines(text: string): unknown[] {
  return text.split('\n').flatMap((line, at) => parseJsonc(line, at) ?? []);
}

function parseYaml(text: string): unknown {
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
  JSON: (text: string): unknown => parseJsonc(text),
  'JSON lines': parseJsonLines,
  YAML: parseYaml,
  Markdown: parseMarkdown,
};

function formatOf(path: string, text: string): keyof typeof FORMATS {
  const extension = extname(path).toLowerCase();
  if (['.yaml', '.yml'].includes(extension)) return 'YAML';
  const isOneToALine = ['.jsonl', '.ndjson'].includes(extension) ? /^\s*\{/ : /^\s*\{.*\}\s*\n\{/;
  if (isOneToALine.test(text.slice(0, 100_000))) return 'JSON lines';
  if (/^\s*(\{|\[\s*[{"\]]|\/[/*])/.test(text) || extension.startsWith('.json')) return 'JSON';
  return ['.md', '.markdown'].includes(extension) || /^\s*[-*+] \[.?\]/m.test(text) ? 'Markdown' : 'YAML';
}

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

function parseDocument(path: string, text: string): unknown {
  const format = formatOf(path, text);
  if (!format.startsWith('JSON') && text.length > MAX_TEXT_BYTES)
    throw bad(path, `is over 1 MB of ${format}`, 'Split it.');
  const tooDeep = bad(path, `is nested over ${MAX_DEPTH} levels deep`, 'Name a list of stories.');
  try {
    const document = FORMATS[format](text);
    if (isTooDeep(document)) throw tooDeep;
    return document;
  } catch (error) {
    if (error instanceof Refusal || error instanceof RangeError) throw tooDeep;
    const hint = 'Mend it. For a PRD in prose, use --from "$(cat FILE)".';
    throw bad(path, `is not ${format} (${oneLine(messageOf(error), 200)})`, hint);
  }
}

export function readPrd(path: string): Prd {
  if (!statOf(path)) throw bad(path, 'does not exist', 'Check the path after --prd.');
  const text = readHumanText(path, MAX_PRD_BYTES, 'bad_prd') ?? '';
  return prdOf(path, parseDocument(path, text.replace(/\r\n?/g, '\n')));
}
