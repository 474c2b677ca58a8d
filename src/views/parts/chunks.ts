import { firstPart } from '../../domain/text';

/** Long text is cut into chunks that are laid out one at a time, so a megabyte opens as fast as a paragraph. */

const USUAL_CHARACTERS = 2000;
const MOST_CHARACTERS = 6000;
const FENCES = /^[ \t]*(`{3,}|~{3,})(.*)$/gm;

/** Where the chunk that begins at `start` ends, and where the next begins. It ends at a line's end if it can. */
function cutAfter(text: string, start: number, preferred?: RegExp): [end: number, next: number] {
  if (text.length - start <= MOST_CHARACTERS) return [text.length, text.length];
  const from = start + USUAL_CHARACTERS;
  const room = text.slice(from, start + MOST_CHARACTERS);
  const at = [preferred ? room.search(preferred) : -1, room.indexOf('\n')].find((found) => found >= 0);
  if (at !== undefined) return [from + at, from + at + 1];
  const end = from + (room.lastIndexOf(' ') + 1 || firstPart(room, room.length).length);
  return [end, end];
}

export function textChunks(text: string, preferred?: RegExp): string[] {
  const chunks: string[] = [];
  for (let start = 0; start < text.length; ) {
    const [end, next] = cutAfter(text, start, preferred);
    chunks.push(text.slice(start, end).replace(/\r$/, ''));
    start = next;
  }
  return chunks;
}

/** It cuts before a paragraph where it can. A chunk that begins inside a block of code gets that block's fence. */
export function markdownChunks(text: string): string[] {
  let open: { fence: string; line: string } | undefined;
  return textChunks(text, /\n(?=\r?\n\S)/).map((chunk) => {
    const whole = open ? `${open.line}\n${chunk}` : chunk;
    for (const [line, fence = '', rest = ''] of chunk.matchAll(FENCES)) {
      if (!open && !rest.includes('`')) open = { fence, line: line.trimStart() };
      else if (open && fence.startsWith(open.fence) && !rest.trim()) open = undefined;
    }
    return whole;
  });
}
