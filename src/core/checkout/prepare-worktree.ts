import { join } from 'node:path';
import { withoutRepoVariables } from '../../data/git/environment';
import { fillSubmodules } from '../../data/git/fill-submodules';
import { haveSameBytes } from '../../data/git/objects';
import { includedFiles, surveyCheckout, trackedLinks } from '../../data/git/status';
import { listFolder, statOf } from '../../data/os/files';
import { type CommandRequest, type CommandResult, runCommand, shellLine } from '../../data/os/run-command';
import { configPath, readConfig } from '../../data/store/config';
import { withTrusted } from '../../data/store/project';
import type { Target } from '../../domain/agent';
import { PROJECT_FILE } from '../../domain/project';
import { problemOf, Refusal } from '../../domain/refusal';
import { lastLines, listSome } from '../../domain/text';
import type { Variables } from '../../domain/variables';
import { isEnvFile, linksAmong, readExtras } from './copy-extras';
import { namedFiles, settingsAmong } from './local-files';
import { copyIncluded, isFreeIn, noteProvided } from './provided';
import { isolationOf, type Owner, ownVariables, variablesIn } from './variables';
import { remarksOnHook, remarksOnIgnored, remarksOnLinks, remarksOnVariables } from './worktree-remarks';

export interface Preparation {
  /** The workspace, whose config has the set-up command. */
  root: string;
  owner: Owner;
  /** The harnesses' settings in a project, as patterns. null for a sandbox, which gets only the files that the user has listed. */
  localFiles: readonly string[] | null;
  /** Runs the set-up command in a sandbox. Its `env` is only what to set there. */
  runConfined?(worktree: Target, request: CommandRequest): Promise<CommandResult>;
  progress?(text: string): void;
  /** Ends the set-up command. */
  stop?: AbortSignal;
  /** Marks the set-up command's processes. */
  tag?: string;
}

/** `given` is the config's `env`. uv and poetry install into the active environment, so the user's is not active here. */
export function setupCommand(line: string, project: string, given: Variables = {}): { argv: string[]; env: Variables } {
  const inactive = given.VIRTUAL_ENV ? {} : { VIRTUAL_ENV: undefined };
  return { argv: shellLine(line), env: { ...inactive, MISSION_CONTROL_PROJECT: project } };
}

export function setupFailure(root: string, line: string, { exitCode, outcome, output }: CommandResult): Refusal {
  const ending = exitCode === null ? outcome : `ended with ${exitCode}`;
  return new Refusal(
    'setup_failed',
    [`The set-up command ${ending}: ${line}`, ...lastLines(output, 10)].join('\n'),
    `Mend it, or change "setup" in the repo's ${PROJECT_FILE} or in ${configPath(root)}.`,
  );
}

async function runSetup(
  line: string,
  worktree: Target,
  given: Record<string, string>,
  preparation: Preparation,
): Promise<void> {
  const { root, owner, runConfined, progress, stop, tag = crypto.randomUUID() } = preparation;
  progress?.(`Running the set-up command: ${line}`);
  const { argv, env: own } = setupCommand(line, worktree.project, given);
  const request = { argv, cwd: worktree.path, tag, stop };
  const onHost = (): Promise<CommandResult> => {
    const env = { ...withoutRepoVariables(process.env), ...variablesIn(root, worktree, owner, given), ...own };
    return runCommand({ ...request, env, foreground: true, leavesRunning: true });
  };
  const end = await (runConfined?.(worktree, {
    ...request,
    env: { ...ownVariables(worktree, owner, given, {}), ...own },
  }) ?? onHost());
  stop?.throwIfAborted();
  if (end.exitCode !== 0) throw setupFailure(root, line, end);
}

/** Points the paths in the copied files at the worktree. Returns remarks on the links that cannot be. */
function repoint(root: string, worktree: Target, copied: readonly string[], earlier: readonly string[]): string[] {
  // Packages name no checkout, and there are many.
  const own = copied.filter((path) => !path.includes('node_modules/'));
  const extras = readExtras(worktree.path, own, undefined);
  const links = [...linksAmong(extras), ...trackedLinks(worktree.path)];
  try {
    if (own.length) isolationOf(root, worktree, earlier).repoint(extras, own);
    return remarksOnLinks(worktree, links);
  } catch (error) {
    if (problemOf(error).code !== 'leads_back') throw error;
    return [problemOf(error).message];
  }
}

function remarksOnEdited({ path, project }: Target, settings: readonly string[]): string[] {
  const differs = (file: string): boolean =>
    [path, project].every((folder) => statOf(join(folder, file))?.isFile()) &&
    !haveSameBytes(project, join(project, file), join(path, file));
  const edited = settings.filter(differs);
  return edited.length
    ? [`Its worktree lacks your uncommitted changes to the settings in ${listSome(edited, 5)}.`]
    : [];
}

/**
 * Makes a new worktree ready for work. Returns remarks on what it lacks. `earlier` are the worktrees that its files
 * came from, whose submodules may have commits that the project's lack.
 */
export async function prepareWorktree(
  worktree: Target,
  preparation: Preparation,
  earlier: readonly Target[] = [],
  checkout = surveyCheckout(worktree.project),
): Promise<string[]> {
  const { root, owner, localFiles } = preparation;
  const { project, path } = worktree;
  const { setup, env } = withTrusted(readConfig(root), project);
  const sources = [project, ...earlier.map((other) => other.path)];
  let unfilled = fillSubmodules(path, sources);
  const settingsIn = (paths: readonly string[]): string[] => settingsAmong(project, paths, localFiles ?? []);
  const lacked = (paths: readonly string[]): string[] => paths.filter((file) => isFreeIn(path, file));
  const listed = includedFiles(project);
  const named = localFiles ? namedFiles(project, listed) : { small: [], large: [] };
  const unlisted = lacked([...settingsIn(checkout.ignored), ...named.small]);
  const included = [...listed, ...unlisted];
  copyIncluded(project, included, path);
  const linkRemarks = repoint(root, worktree, included, sources);
  // Unlike ignored ones, these count as the agent's work once it changes them. A branch has its source's.
  const untracked = earlier.length ? [] : lacked(settingsIn(checkout.untracked));
  const provide = async (): Promise<void> => {
    copyIncluded(project, untracked, path);
    if (setup) await runSetup(setup, worktree, env, preparation);
  };
  await noteProvided(
    worktree,
    earlier,
    included,
    [...unlisted, ...untracked],
    setup || untracked.length ? provide : undefined,
  );
  // The set-up command may have fetched them, and may have copied a `.env` by itself.
  if (setup && unfilled.length) unfilled = fillSubmodules(path, sources);
  const made = setup ? listFolder(path).filter((name) => isEnvFile(name) && checkout.ignored.includes(name)) : [];
  if (made.length) isolationOf(root, worktree).repoint(readExtras(path, made, undefined), []);
  const large = named.large.filter((each) => isFreeIn(path, each.replace(/\/$/, '')));
  return [
    ...remarksOnIgnored(project, path, !!setup, checkout.ignored),
    ...(large.length
      ? [`A variable names ${listSome(large, 5)}, which is not copied unasked. Name it in .worktreeinclude.`]
      : []),
    ...(earlier.length ? [] : remarksOnEdited(worktree, settingsIn(checkout.changed))),
    ...linkRemarks,
    ...(localFiles ? remarksOnVariables(root, worktree, variablesIn(root, worktree, owner, env)) : []),
    ...unfilled,
    ...remarksOnHook(root, worktree, setup),
  ];
}
