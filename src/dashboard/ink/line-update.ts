/** Rewrites a changed line whole. Ink's search for an unchanged start costs more than the bytes that it saves. */
export default function lineUpdate(_previous: string, next: string): string {
  return `\u001b[G\u001b[K${next}`;
}
