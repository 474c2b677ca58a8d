import { closest } from 'fastest-levenshtein';
import { Refusal } from './refusal';

const NEW_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}._-]{0,63}$/u;

/** A new name also becomes a git branch and a tmux window, so it is stricter than a folder name. */
export function checkNewName(name: string): string {
  if (NEW_NAME.test(name) && !/\.\.|\.$|\.lock$/.test(name)) return name;
  throw new Refusal(
    'bad_name',
    `${JSON.stringify(name.slice(0, 80))} cannot be an agent's name.`,
    'Use up to 64 letters, digits, dots, dashes or underscores, and start with a letter or digit: for example fix-login.',
  );
}

/** Older workspaces allowed any folder name. */
export function isFolderName(name: string): boolean {
  return /^[^./\\\p{Cc}-][^/\\\p{Cc}]{0,199}$/u.test(name);
}

export function freeName(stem: string, taken: (name: string) => boolean): string {
  let name = stem;
  for (let suffix = 2; taken(name); suffix++) name = `${stem}-${suffix}`;
  return name;
}

const FILLER = /^(a|an|the|to|of|in|on|for|and|or|it|is|this|that|please|can|could|you|we|i|my|our|with|at)$/;
const MOST_WORDS = 3;
const MOST_LETTERS = 12;

/** "add-rate-limiting" for "Please add rate limiting to the login". */
export function nameFromPrompt(prompt: string): string {
  const words =
    prompt
      .slice(0, 1000)
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !FILLER.test(word)).slice(0, MOST_WORDS);
  return telling.map((word) => [...word].slice(0, MOST_LETTERS).join('')).join('-') || 'agent';
}

/** A free name for an agent that continues `name` in another harness, such as `auth-codex` or `auth-codex-2`. */
export function continuedName(name: string, harness: string, isTaken: (name: string) => boolean): string {
  return freeName(`${name.slice(0, 40)}-${harness}`, isTaken);
}

/** The one of `names` that was most likely meant. */
export function nearestName(typed: string, names: readonly string[]): string | undefined {
  const plain = typed.slice(0, 200).toLowerCase();
  return names.find((name) => plain.startsWith(name.toLowerCase())) ?? closest(plain, names);
}

/**
 * `wanted`, or the nearest name that git would accept as a new branch beside `taken`, also on a disk that ignores case.
 * `agent/x` becomes `agent/x-2` beside a branch `agent/x` or `agent/x/y`, and `agent-x` beside a branch `agent`.
 */
export function freeBranchAmong(taken: readonly string[], wanted: string): string {
  const branches = taken.map((branch) => branch.toLowerCase());
  const blocksFolder = branches.some((branch) => wanted.toLowerCase().startsWith(`${branch}/`));
  const isTaken = (name: string): boolean =>
    branches.some((branch) => `${branch}/`.startsWith(`${name.toLowerCase()}/`));
  return freeName(blocksFolder ? wanted.replaceAll('/', '-') : wanted, isTaken);
}

export function isRunBranch(name: string): boolean {
  return /^(agent-loop|set-aside)[/-]\d/.test(name);
}

export function isNamedLikeOurs(branch: string): boolean {
  return /^agent[/-]/.test(branch) || isRunBranch(branch);
}
