import * as v from 'valibot';

export const PARITY_HARNESSES = ['pi', 'claude', 'codex'] as const;
export type ParityHarness = (typeof PARITY_HARNESSES)[number];

export const HARNESS_TITLES: Record<ParityHarness, string> = { pi: 'pi', claude: 'Claude Code', codex: 'Codex' };

export const ParityHarnessSchema = v.pipe(
  v.string(),
  v.toLowerCase(),
  v.picklist(PARITY_HARNESSES, ({ input }) => `expected pi, claude or codex, not ${JSON.stringify(input)}`),
);

/** `exempt`: meant for another harness only. `unsupported`: it cannot use this one. `unknown`: unreadable settings. */
export type ParityState = 'present' | 'missing' | 'different' | 'exempt' | 'unsupported' | 'unknown';

export interface ParityRow extends Record<ParityHarness, ParityState> {
  kind: 'skill' | 'server';
  name: string;
  /** What differs, or why a harness cannot have it. It names fields and never their values. */
  note: string;
}

export interface ParityTable {
  rows: ParityRow[];
  /** Settings files that could not be read. */
  warnings: string[];
}

export function isAtParity(row: ParityRow): boolean {
  return PARITY_HARNESSES.every((harness) => !['missing', 'different', 'unknown'].includes(row[harness]));
}
