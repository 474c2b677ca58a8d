import { isDeepStrictEqual } from 'node:util';
import * as jsonc from 'jsonc-parser';
import { parse as parseToml, stringify as stringifyToml, TomlError } from 'smol-toml';
import { lineEndOf } from '../../domain/markdown';
import { Refusal } from '../../domain/refusal';
import { type EditableText, readEditable, withParagraph } from './editable-text';

type Table = Record<string, unknown>;

/** A harness's JSON or TOML settings. Each edit gives a new value, and nothing is written before `writeSettings`. */
export interface SettingsFile extends EditableText {
  value: Table;
}

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

/** Settings hold secrets, so `cause` gives a place and never quotes the file. */
export function badSettings(path: string, cause: string): Refusal {
  return new Refusal('bad_settings', `${path} ${cause}.`, 'It was left as it is. Correct it, then try again.');
}

/** A space in place of the BOM keeps every offset. */
function blankBom(text: string): string {
  return text.replace(/^\ufeff/, ' ');
}

function parseSettings(path: string, text: string): Table {
  if (path.endsWith('.toml')) {
    try {
      return parseToml(blankBom(text), { integersAsBigInt: 'asNeeded' });
    } catch (error) {
      throw error instanceof TomlError ? badSettings(path, `is not valid TOML at line ${error.line}`) : error;
    }
  }
  const errors: jsonc.ParseError[] = [];
  const value: unknown = jsonc.parse(blankBom(text), errors, LENIENT) ?? {};
  if (errors[0]) {
    throw badSettings(path, `is not valid JSON at line ${text.slice(0, errors[0].offset).split('\n').length}`);
  }
  if (typeof value !== 'object' || Array.isArray(value)) throw badSettings(path, 'does not hold a JSON object');
  return value as Table;
}

/** A file that is missing or blank reads as empty settings. One that does not parse is refused. */
export function readSettings(path: string): SettingsFile {
  const file = readEditable(path);
  return { ...file, value: parseSettings(path, file.text) };
}

/** The settings with other text, which must parse. */
export function withText(settings: SettingsFile, text: string): SettingsFile {
  return { ...settings, text, value: parseSettings(settings.path, text) };
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
}

function jsonAt(text: string, indent: string, value: unknown): string {
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  return JSON.stringify(value, null, unit).replaceAll('\n', lineEndOf(text) + indent);
}

function endOf(node: jsonc.Node): number {
  return node.offset + node.length;
}

/** Where the comma after `entry` is, or -1. */
function commaAfter(text: string, entry: jsonc.Node): number {
  const scanner = jsonc.createScanner(text, true);
  scanner.setPosition(endOf(entry));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : -1;
}

// jsonc-parser's own `modify` reformats the neighbouring lines, and moves or drops their comments.
function insertion(text: string, parent: jsonc.Node, addition: unknown): jsonc.Edit[] {
  const indent = indentAt(text, parent.offset);
  const close = endOf(parent) - 1;
  const offset = text.slice(0, close).trimEnd().length;
  const entry = jsonAt(text, indent, addition).slice(1, -1).trimEnd();
  const last = parent.children?.at(-1);
  const comma = last && commaAfter(text, last) < 0 ? ',' : '';
  const from = last ? endOf(last) : offset;
  // A bracket that hugs the last entry goes on doing so, and a removal then leaves the text as it was.
  const ending =
    last || text.slice(offset, close).includes('\n') ? text.slice(offset, close) : lineEndOf(text) + indent;
  return [{ offset: from, length: close - from, content: comma + text.slice(from, offset) + entry + ending }];
}

function removal(text: string, node: jsonc.Node): jsonc.Edit[] {
  const entry = node.parent?.type === 'property' ? node.parent : node;
  const siblings = entry.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(entry) - 1];
  const comma = [entry, previous].map((one) => (one ? commaAfter(text, one) : -1)).find((at) => at >= 0);
  const start = text.slice(0, entry.offset).trimEnd().length;
  const leavesBlank = siblings.length === 1 && start === (entry.parent?.offset ?? 0) + 1;
  const end = endOf(entry) + (leavesBlank ? text.slice(endOf(entry)).search(/\S/) : 0);
  const edits = [{ offset: start, length: end - start, content: '' }];
  return comma === undefined ? edits : [...edits, { offset: comma, length: 1, content: '' }];
}

/**
 * Sets the value at `path`, or removes it when `value` is undefined. Missing parents are made, and an index that an
 * array does not have, such as -1, appends.
 */
export function withJsonValue(settings: SettingsFile, path: jsonc.JSONPath, value: unknown): SettingsFile {
  const { text } = settings;
  const root = jsonc.parseTree(blankBom(text), [], LENIENT);
  const node = root && jsonc.findNodeAtLocation(root, path);
  if (!node && value === undefined) return settings;
  if (!root) return withJsonValue(withText(settings, withParagraph(text, '{}')), path, value);
  const edited = (edits: jsonc.Edit[]): SettingsFile => withText(settings, jsonc.applyEdits(text, edits));
  if (node && value === undefined) return edited(removal(text, node));
  if (node) {
    if (isDeepStrictEqual(JSON.parse(JSON.stringify(jsonc.getNodeValue(node))), value)) return settings;
    return edited([
      { offset: node.offset, length: node.length, content: jsonAt(text, indentAt(text, node.offset), value) },
    ]);
  }
  const [above, key = ''] = [path.slice(0, -1), path.at(-1)];
  const [type, addition] = typeof key === 'number' ? ['array', [value]] : ['object', { [key]: value }];
  const parent = jsonc.findNodeAtLocation(root, above);
  if (!parent || parent.type === 'null') return withJsonValue(settings, above, addition);
  if (parent.type !== type) throw badSettings(settings.path, `has no ${type} at ${above.join('.')}`);
  return edited(insertion(text, parent, addition));
}

/** Appends `tables`, as in `{ mcp_servers: { docs: { url } } }`, below what the file holds. */
export function withTomlTables(settings: SettingsFile, tables: Record<string, Table>): SettingsFile {
  try {
    return withText(settings, withParagraph(settings.text, stringifyToml(tables)));
  } catch {
    const names = Object.keys(tables).join(', ');
    throw badSettings(settings.path, `defines ${names} in a form that cannot be added to, such as an inline table`);
  }
}
