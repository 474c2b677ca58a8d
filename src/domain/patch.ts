export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'note';
  /** Its line in the old file if it was removed, and else in the new one. */
  number?: number;
  text: string;
}

export interface FilePatch {
  path: string;
  text: string;
}

const HEADER = 'diff --git ';
const HUNK = /^@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)/s;

/** Without renames, both halves of the header name the same file. git quotes a name that has odd characters. */
export function pathInHeader(header: string): string {
  const names = header.slice(HEADER.length);
  return names
    .slice(Math.ceil(names.length / 2))
    .replace(/^"?b\/|"$/g, '')
    .replace(/\\(["\\])/g, '$1');
}

/** Each file's part of a patch. A file that changed its type, say to a link, has two headers and is one part. */
export function splitPatch(patch: string): FilePatch[] {
  const files: FilePatch[] = [];
  for (let start = 0, end = 0; start < patch.length; start = end) {
    end = patch.indexOf(`\n${HEADER}`, start) + 1 || patch.length;
    const text = patch.slice(start, end);
    const path = pathInHeader(text.slice(0, text.indexOf('\n')));
    const last = files.at(-1);
    if (last?.path === path) last.text += text;
    else files.push({ path, text });
  }
  return files;
}

function headerNote(line: string): DiffLine[] {
  if (/^(GIT binary|Binary files)/.test(line)) return [{ kind: 'note', text: 'binary file' }];
  if (!/^(new|old|deleted) /.test(line)) return [];
  return [{ kind: 'note', text: line.replace(/(?<=file) mode 100644$/, '') }];
}

export function diffLines({ text }: FilePatch): DiffLine[] {
  const lines: DiffLine[] = [];
  let next: { old: number; new: number } | undefined;
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const hunk = HUNK.exec(line);
    const rest = line.slice(1).replace(/\r$/, '');
    if (line.startsWith(HEADER)) next = undefined;
    else if (hunk) {
      if (next || hunk[3]) lines.push({ kind: 'note', text: `… ${hunk[3]}`.trimEnd() });
      next = { old: Number(hunk[1]), new: Number(hunk[2]) };
    } else if (!next) lines.push(...headerNote(line));
    else if (line.startsWith('+')) lines.push({ kind: 'added', number: next.new++, text: rest });
    else if (line.startsWith('-')) lines.push({ kind: 'removed', number: next.old++, text: rest });
    else if (line.startsWith('\\')) lines.push({ kind: 'note', text: rest.trim() });
    else {
      next.old++;
      lines.push({ kind: 'same', number: next.new++, text: rest });
    }
  }
  return lines.length ? lines : [{ kind: 'note', text: 'no lines changed' }];
}
