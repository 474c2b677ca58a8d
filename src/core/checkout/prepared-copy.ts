import { basename, dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import * as v from 'valibot';
import { pathOfEntry } from '../../data/git/commits';
import { CopyRepo } from '../../data/git/copy-repo';
import { fillSubmodules } from '../../data/git/fill-submodules';
import { linkedWorktrees } from '../../data/git/worktrees';
import { logError } from '../../data/os/debug-log';
import { digest } from '../../data/os/digest';
import { readIfSound, writeDocument } from '../../data/os/documents';
import { linkStatOf, makeFolder, openFolder, remove, statOf } from '../../data/os/files';
import { parentsOf } from '../../data/os/folder-view';
import type { CommandRequest, CommandResult } from '../../data/os/run-command';
import { configPath } from '../../data/store/config';
import type { Target } from '../../domain/agent';
import type { Suite } from '../../domain/check';
import type { Candidate, Surroundings } from './candidate';
import { type Extras, type IsKept, readExtras, sweepExtras, topsOf, unlistedIn } from './copy-extras';
import { Isolation } from './isolation';
import { setupCommand } from './prepare-worktree';
import { copyIncluded } from './provided';
import { pathMatcher, setupInputsOf } from './setup-inputs';
import { type Owner, ownVariables, PYTHON_PROJECT_FILES } from './variables';
import { remarksOnIgnored } from './worktree-remarks';

/**
 * A copy of a project that is as a fresh clone of one commit would be, after `setup`. Checks and hooks run in it. It
 * is quick because it is used again: only what differs is written, and all that an earlier command left is deleted.
 */

type CopyCommand = Pick<CommandRequest, 'argv' | 'timeoutSeconds' | 'foreground' | 'outputFile'> & {
  env?: Record<string, string | undefined>;
  /** What `setup` starts lasts until `teardown`, which runs also after a stop. */
  role?: 'setup' | 'teardown';
};

export interface CopyPlace {
  root: string;
  /** Our files for this copy. The copy itself is the folder `path` in it. */
  folder: string;
  path: string;
  /** The other copies of the project. */
  siblings: string[];
  owner: Owner;
  progress(text: string): void;
  /** Runs a command in the copy. It is confined if there is a sandbox, unless it is `theUsers` own. */
  run(command: CopyCommand, theUsers?: boolean): Promise<CommandResult>;
}

const MemorySchema = v.object({
  version: v.literal(1),
  /** Stands for the `.gitattributes` that its files were written by. */
  attributes: v.string(),
  /** Stands for all that its extras were made from. Empty if they cannot be used again. */
  preparedFor: v.string(),
  extras: v.array(v.tuple([v.string(), v.string()])),
  remarks: v.array(v.string()),
});
type Memory = v.InferOutput<typeof MemorySchema>;

const PYTHON_PROJECT = new RegExp(`[\t/](${PYTHON_PROJECT_FILES.join('|')})$`);

const CLOCK_SLACK_MS = 2000;
const FINDS_CODE = ['PATH', 'PWD', 'PYTHONPATH', 'VIRTUAL_ENV'];

/** Every folder that holds a tracked file. */
function foldersOf(entries: readonly string[]): Set<string> {
  const folders = new Set(['.']);
  let last = '';
  for (const line of entries) {
    const folder = line.slice(line.indexOf('\t') + 1, Math.max(0, line.lastIndexOf('/')));
    if (folder && folder !== last) for (const each of [folder, ...parentsOf(folder)]) folders.add(each);
    last = folder;
  }
  return folders;
}

export class PreparedCopy {
  readonly place: CopyPlace;
  readonly repo: CopyRepo;
  readonly suite: Suite;
  /** These are known once it is loaded. */
  commit = '';
  extras: Extras = new Map();
  isolation: Isolation;
  /** A remark on the submodules that are empty, if any are. */
  unfilled: string[] = [];
  private project: string | undefined;

  constructor(place: CopyPlace, suite: Suite) {
    this.place = place;
    this.suite = suite;
    this.repo = new CopyRepo(place.path, join(place.folder, 'index'));
    this.isolation = this.isolate(null, []);
  }

  /** With `afresh`, `setup` runs even if nothing that it depends on has changed. Gives its end if it failed. */
  async load(candidate: Candidate, around: Surroundings, afresh = false): Promise<CommandResult | undefined> {
    const { folder, path } = this.place;
    const { setup, setupInputs, keep, env, teardown } = this.suite;
    const memoryPath = join(folder, 'memory.json');
    const before = readIfSound(memoryPath, MemorySchema);
    const lastUsed = statOf(join(folder, 'index'))?.mtimeMs ?? Date.now();
    const { entries, untracked, attributes } = this.checkOut(candidate, around, before);
    const folders = foldersOf(entries);
    // Nothing could be deleted from one that an earlier command made read-only.
    for (const tracked of [...folders].sort()) openFolder(join(path, tracked));
    for (const unlisted of unlistedIn(path, folders, lastUsed - CLOCK_SLACK_MS)) remove(join(path, unlisted));
    const links = entries.filter((line) => line.startsWith('160000'));
    const submodules = links.map(pathOfEntry);
    const isKept = keep.length ? pathMatcher(keep) : undefined;
    this.isolation = this.isolate(candidate.repo, entries);
    this.project = candidate.repo?.project;
    const inputs = setup && (setupInputsOf(entries, setupInputs) ?? [candidate.tree, around.stamps.refs]);
    const preparedFor = digest([
      setup,
      inputs,
      setup && [env, this.place.owner],
      keep,
      links,
      around.stamps.included,
      this.isolation.stamp(),
    ]);
    const tops = topsOf(path, untracked, submodules);
    const isSame = !afresh && !teardown && before?.preparedFor === preparedFor && before.attributes === attributes;
    this.extras = new Map(isSame ? before.extras : []);
    this.unfilled = before?.remarks ?? [];
    // The user may have fetched a submodule that was lacking.
    const isStillLacking = (): boolean =>
      !this.unfilled.length || fillSubmodules(path, this.sourcesOf(candidate)).join() === this.unfilled.join();
    if (!isSame || !sweepExtras(path, tops, this.extras, isKept) || !isStillLacking()) {
      const memory: Memory = { version: 1, attributes, preparedFor: '', extras: [], remarks: [] };
      writeDocument(memoryPath, memory);
      sweepExtras(path, topsOf(path, untracked, submodules), new Map(), isKept);
      const { failure, isEdited } = await this.prepare(candidate, around, submodules, isKept);
      if (failure) return failure;
      // The next checkout would undo what `setup` did to a tracked file, and `teardown` undoes the rest.
      const made: Memory = { ...memory, preparedFor, extras: [...this.extras], remarks: this.unfilled };
      if (!isEdited && !teardown) writeDocument(memoryPath, made);
    }
    this.isolation.requireSoundPython(this.extras);
    return undefined;
  }

  run({ argv, env, ...rest }: CopyCommand, theUsers = false): Promise<CommandResult> {
    const sandbox = theUsers ? undefined : this.suite.sandbox;
    // Any variable of the user's that names their checkout is among these, and it may hold a secret as well.
    const isPassed = (name: string): boolean => !sandbox || FINDS_CODE.includes(name) || sandbox.env.includes(name);
    const variables = Object.fromEntries(Object.entries(this.isolation.variables()).filter(([name]) => isPassed(name)));
    const words = argv.map((word) => this.isolation.line(word));
    const { path, owner } = this.place;
    const own = ownVariables({ path, project: this.project }, owner, this.suite.env, variables);
    return this.place.run({ ...rest, argv: words, env: { ...variables, ...own, ...env } }, theUsers);
  }

  /** Nobody could act on its failure here, so that is only logged. */
  async tearDown(): Promise<void> {
    const { teardown: line, env, timeoutSeconds } = this.suite;
    if (!line || !this.project) return;
    this.place.progress(`Running the teardown command: ${line}`);
    const end = await this.run({ ...setupCommand(line, this.project, env), timeoutSeconds, role: 'teardown' });
    if (end.exitCode !== 0) logError('tearing down a scratch copy', new Error(end.outcome));
  }

  /** What the copy lacks, which may be why a command failed. */
  remarks({ repo, lacking = [] }: Candidate): string[] {
    const { path } = this.place;
    const ignored = repo && !this.suite.setup && statOf(repo.project) ? remarksOnIgnored(repo.project, path) : [];
    // The cure is to fetch them in the checkout, from which every copy is filled.
    const unfilled = this.unfilled.map((remark) => remark.replace(quote([path]), quote([repo?.project ?? path])));
    const remarks = [...ignored, ...unfilled].map((remark) => remark.replace('Its worktree', 'The scratch copy'));
    return [
      ...(lacking.length ? [`In no commit, so the scratch copy lacks them: ${lacking.join(', ')}.`] : []),
      ...remarks,
    ];
  }

  private sourcesOf({ repo }: Candidate): string[] {
    return repo ? [repo.project, repo.path] : [];
  }

  private isolate(repo: Target | null, entries: readonly string[]): Isolation {
    const { root, folder, path, siblings } = this.place;
    const { setup = '', commands } = this.suite;
    const main = repo && basename(repo.commonDir) === '.git' ? dirname(repo.commonDir) : [];
    const sources = repo ? [repo.project, repo.path, main, linkedWorktrees(repo.commonDir), siblings].flat() : [];
    const places = { copy: path, shadows: join(folder, 'shadows'), sources, spared: [root], config: configPath(root) };
    const isPython = entries.some((line) => PYTHON_PROJECT.test(line));
    return new Isolation(places, [setup, ...commands], isPython);
  }

  /** Writes the git folder and the tracked files. */
  private checkOut(
    candidate: Candidate,
    around: Surroundings,
    before: Memory | undefined,
  ): ReturnType<CopyRepo['checkOut']> & { attributes: string } {
    const { repo, tree, head, branch, source } = candidate;
    const { folder, path, progress } = this.place;
    if (!before || !linkStatOf(path)?.isDirectory()) {
      progress('Making a scratch copy');
      for (const part of [path, join(folder, 'index')]) remove(part);
      makeFolder(path);
    }
    try {
      this.repo.renew(around.origin, repo?.objectFormat ?? 'sha1');
      if (source && tree !== head?.tree) {
        // A sandbox hides our store, which holds more than this commit.
        if (this.suite.sandbox) this.repo.receive(source, tree, head?.tree);
        else this.repo.borrow(source);
      }
      this.commit = tree === head?.tree ? head.commit : this.repo.standIn(tree, head?.commit);
      this.repo.setHead(this.commit, branch);
      const files = this.repo.checkOut();
      const rules = around.origin?.settings.entries.filter(({ key }) => /^(filter\.|core\.(autocrlf|eol)$)/.test(key));
      const attributes = digest([rules, files.entries.filter((line) => line.endsWith('.gitattributes'))]);
      // git leaves a file that has not changed as it was written under the old rules.
      if (before && before.attributes !== attributes) this.repo.checkOut(true);
      return { ...files, attributes };
    } catch (error) {
      if (!before) throw error;
      // An earlier command may have left it unfit for use, as with a read-only folder.
      logError(`using ${path} again`, error);
      return this.checkOut(candidate, around, undefined);
    }
  }

  /** Adds the submodules and the included files, and runs `setup`. */
  private async prepare(
    candidate: Candidate,
    { included }: Surroundings,
    submodules: readonly string[],
    isKept: IsKept,
  ): Promise<{ failure?: CommandResult; isEdited?: boolean }> {
    const { path, progress } = this.place;
    const { setup } = this.suite;
    const { repo } = candidate;
    const look = (copiedIn: readonly string[]): boolean => {
      const { untracked, isEdited } = this.repo.sinceCheckOut();
      const tops = topsOf(path, untracked, submodules);
      this.isolation.repoint(readExtras(path, tops, isKept), copiedIn);
      this.extras = readExtras(path, tops, isKept);
      return isEdited;
    };
    remove(join(this.repo.gitDir, 'modules'));
    this.isolation.renew();
    this.extras = new Map();
    if (!repo) return {};
    const sources = this.sourcesOf(candidate);
    this.unfilled = fillSubmodules(path, sources);
    copyIncluded(repo.project, included, path);
    if (included.length || submodules.length) look(included);
    if (!setup) return {};
    progress(`Running the set-up command: ${setup}`);
    const end = await this.run({ ...setupCommand(setup, repo.project, this.suite.env), role: 'setup' });
    if (end.exitCode !== 0) return { failure: end };
    if (this.unfilled.length) this.unfilled = fillSubmodules(path, sources);
    return { isEdited: look([]) };
  }
}
