import * as v from 'valibot';

export const ProblemSchema = v.object({ code: v.string(), message: v.string(), hint: v.string() });
export type Problem = v.InferOutput<typeof ProblemSchema>;

/** An error meant for the user: its cause, and the next step. */
export class Refusal extends Error {
  readonly code: string;
  readonly hint: string;

  constructor(code: string, message: string, hint: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

export function refuse({ code, message, hint }: Problem): never {
  throw new Refusal(code, message, hint);
}

export function usageError(message: string, hint: string): Refusal {
  return new Refusal('usage', message, hint);
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const SYSTEM_HINTS: Record<string, string> = {
  ENOSPC: 'The disk is full. Free some space, then try again.',
  EROFS: 'The folder is read-only. Use a copy that you can write to.',
  EACCES: 'Check the permissions of that path.',
  ENOTDIR: 'Part of that path is a file. Name a folder.',
};

export function problemOf(error: unknown): Problem {
  if (error instanceof Refusal) return { code: error.code, message: error.message, hint: error.hint };
  const hint = SYSTEM_HINTS[errorCode(error) ?? ''] ?? 'Run `mission-control doctor` to check the set-up.';
  return { code: 'failed', message: messageOf(error), hint };
}

/** Its cause and the next step, as one text. */
export function explanationOf(error: unknown): string {
  const { message, hint } = problemOf(error);
  return `${message} ${hint}`;
}

export function describeIssue(issues: readonly v.BaseIssue<unknown>[]): string {
  return issues
    .slice(0, 3)
    .map((issue) => {
      const message = issue.expected === 'never' ? 'not a known key' : issue.message;
      return [v.getDotPath(issue), message].filter(Boolean).join(': ');
    })
    .join('; ');
}

/** A cause that ends in a program's output, or in no whole sentence, would run into a hint on the same line. */
export function problemText({ message, hint }: Problem): string {
  const cause = message.trimEnd();
  return `${cause}${/^[^\n]*[.?!]$/.test(cause) ? ' ' : '\n'}${hint}`.trim();
}
