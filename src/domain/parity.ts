/** `exempt`: meant for another harness only. `unsupported`: it cannot use this one. `unknown`: unreadable settings. */
export type ParityState = 'present' | 'missing' | 'different' | 'exempt' | 'unsupported' | 'unknown';

export interface ParityRow {
  kind: 'skill' | 'server';
  name: string;
  /** By the harness's name, in the order of the table's `harnesses`. */
  states: Record<string, ParityState>;
  /** What differs, or why a harness cannot have it. It names fields and never their values. */
  note: string;
}

export interface ParityTable {
  harnesses: { name: string; title: string }[];
  rows: ParityRow[];
  /** Settings files that could not be read. */
  warnings: string[];
}

export function isAtParity({ states }: ParityRow): boolean {
  return Object.values(states).every((state) => !['missing', 'different', 'unknown'].includes(state));
}
