import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { linkStatOf, realPath } from '../../data/os/files';
import { isAtOrUnder } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import type { TreePlan } from '../checkout/tree-plan';

/** Which files the user wants an operation to touch. */
export interface FileChoice {
  /** Only these, where any are given. */
  only: readonly string[];
  keep: readonly string[];
  /** Overwrite files in conflict, after saving them. */
  force: boolean;
  /** Leave all files in conflict as they are. */
  keepConflicts?: boolean;
  /** Where relative paths were typed. */
  cwd: string;
}

/** The paths in a tree that a typed one can mean: from the tree's top, or from the folder it was typed in. */
function meanings(typed: string, root: string, cwd: string): string[] {
  const absolute = resolve(cwd, typed);
  const fromCwd = isAbsolute(typed) || isAtOrUnder(realPath(cwd), root);
  const candidates = [
    resolve(root, typed),
    ...(fromCwd ? [absolute, join(realPath(dirname(absolute)), basename(absolute))] : []),
  ];
  return candidates.flatMap((path) => (isAtOrUnder(path, root) ? relative(root, path) : []));
}

export function pathsMeant(typed: readonly string[], root: string, cwd: string): string[] {
  return typed.flatMap((path) => meanings(path, root, cwd));
}

export function matchesAny(typed: readonly string[], root: string, cwd: string): (path: string) => boolean {
  const folders = pathsMeant(typed, root, cwd);
  return (path) => folders.some((folder) => folder === '' || isAtOrUnder(path, folder));
}

/** Whether the user has chosen to leave a file alone: by its name, or with all the files in conflict. */
export function keptBy({ keep, keepConflicts, cwd }: FileChoice, { tree, files }: TreePlan): (path: string) => boolean {
  const isNamed = matchesAny(keep, tree.root, cwd);
  const left = new Set(keepConflicts ? files.flatMap(({ action, path }) => (action === 'keep' ? path : [])) : []);
  return (path) => isNamed(path) || left.has(path);
}

/** A mistyped `--keep` would protect nothing, so it is refused. */
export function requireKnownPaths(
  plans: readonly Pick<TreePlan, 'tree' | 'files'>[],
  { only, keep, cwd }: FileChoice,
): void {
  const isKnown = (typed: string): boolean =>
    plans.some(({ tree: { root }, files }) => {
      const isMeant = matchesAny([typed], root, cwd);
      const isOnDisk = meanings(typed, root, cwd).some((path) => linkStatOf(join(root, path)));
      return isOnDisk || files.some(({ path }) => isMeant(path));
    });
  const unknown = [...only, ...keep].find((typed) => !isKnown(typed));
  if (unknown === undefined) return;
  throw new Refusal(
    'unknown_path',
    `${JSON.stringify(unknown)} is no file of this agent's folder or targets.`,
    'Give the path as the plan of --dry-run shows it.',
  );
}
