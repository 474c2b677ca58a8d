import { hash } from 'node:crypto';
import picomatch from 'picomatch';
import { pathOfEntry } from '../../data/git/commits';

/** Matches paths from the project's root. A folder matches with all that it holds. */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const plain = patterns.map((pattern) => pattern.replace(/^\.?\/|\/$/g, ''));
  const isMatch = picomatch(
    plain.flatMap((pattern) => [pattern, `${pattern}/**`]),
    { dot: true },
  );
  return (path) => isMatch(path);
}

/** As in `.gitignore`, a name with no slash matches in any folder. */
export function inputMatcher(patterns: readonly string[]): (path: string) => boolean {
  return pathMatcher(patterns.map((pattern) => (/\/./.test(pattern) ? pattern : `**/${pattern}`)));
}

/** Stands for the files that `setup` depends on. Patterns that match nothing tell nothing, and give undefined. */
export function setupInputsOf(entries: readonly string[], patterns: readonly string[] = []): string | undefined {
  if (!patterns.length) return undefined;
  const isInput = inputMatcher(patterns);
  const inputs = entries.filter((line) => isInput(pathOfEntry(line)));
  return inputs.length ? hash('sha1', inputs.join('\0')) : undefined;
}
