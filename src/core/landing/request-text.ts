import { basename, dirname } from 'node:path';
import { entriesAt, fileAt, pathOfEntry } from '../../data/git/commits';

/** Where GitHub looks for a template, in its order. */
const FOLDERS = ['.github', '.', 'docs'];
const TEMPLATE = /^pull[_-]request[_-]template(\.|$)/i;
const FRONT_MATTER = /^---\r?\n.*?\r?\n---\r?\n/s;

/** A folder of templates counts only if it has just one. */
function templateAt(project: string, commit: string): string | undefined {
  const found = entriesAt(project, commit, FOLDERS).filter((line) => TEMPLATE.test(basename(pathOfEntry(line))));
  const inner = (line: string): string[] =>
    entriesAt(project, commit, [pathOfEntry(line)]).filter((entry) => entry.endsWith('.md'));
  const inFolders = found.filter((line) => line.startsWith('04')).flatMap(inner);
  const rank = (path: string): number => FOLDERS.indexOf(dirname(path));
  const files = found.filter((line) => line.startsWith('100')).map(pathOfEntry);
  const [path] = [
    ...files.sort((a, b) => rank(a) - rank(b)),
    ...(inFolders.length === 1 ? inFolders.map(pathOfEntry) : []),
  ];
  return path && fileAt(project, commit, path).replace(FRONT_MATTER, '').trim();
}

/** The message's first line is the title. The template of the base's commit follows the rest. */
export function requestText(message: string, project: string, base: string): { title: string; body: string } {
  const [title = '', ...rest] = message.trim().split('\n');
  const parts = [rest.join('\n').trim(), templateAt(project, base)];
  return { title, body: parts.filter(Boolean).join('\n\n') };
}
