import { cpSync, existsSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { initRepo, switchBranch } from '../../data/git/agent-repo';
import { commitsMadeIn } from '../../data/git/authorship';
import { reviveObjects } from '../../data/git/kept-objects';
import { isPresent, readHead, requirePresent } from '../../data/git/repo';
import { dropUnneeded } from '../../data/git/trees/sharing';
import { ensureStore, linkObjects, writeRef } from '../../data/git/trees/store';
import { folderTree, type Tree, targetTree, treesOf } from '../../data/git/trees/tree';
import { appendLines, sizeOf } from '../../data/os/files';
import { readFileLines, textLines } from '../../data/os/lines';
import { readConfig } from '../../data/store/config';
import { writeLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import {
  type Checkpoint,
  type Conversation,
  IS_PRIVATE,
  isAtOrUnder,
  stateAt,
  type TreeState,
} from '../../domain/checkpoint';
import { parseEvent, parseJson } from '../../domain/events';
import { applyToTimeline, newTimeline, pointName } from '../../domain/timeline';
import { matchState } from '../checkout/checkout';
import { setIndex } from '../checkout/git-position';
import { type Preparation, prepareWorktree } from '../checkout/prepare-worktree';
import { keepConversation } from '../harness/conversation';
import { ignoredRef, snapshotRef, takeCheckpoint } from '../record/checkpoint';
import { gitStateAt } from '../record/git-record';
import { keptImages } from '../record/images';
import { withRecording } from '../record/recording';
import { addToManifest } from '../record/sessions';
import type { BranchPlan } from './branch-plan';
import type { NewAgent } from './create-agent';
import { confined } from './preparation';

interface Branching extends BranchPlan {
  source: AgentPaths;
  created: NewAgent;
}

/** Copies the log up to the end of the turn, under the new agent's name, and the images of its prompts. */
function copyLog({ source, created: { agent }, from }: Branching): void {
  const timeline = newTimeline();
  const lines = (bytes: Buffer): void => {
    const kept = textLines(bytes).flatMap((line) => {
      const value = parseJson(line);
      const event = parseEvent(value);
      const last = timeline.turns.at(-1);
      if (!event || from.turn === null || (last && last.turn >= from.turn && last.closedAt !== null)) return [];
      applyToTimeline(timeline, event);
      return JSON.stringify({ ...Object(value), agent: agent.name });
    });
    if (kept.length) appendLines(agent.audit, kept);
  };
  readFileLines(source.audit, 0, sizeOf(source.audit), { lines });
  for (const { path } of timeline.turns.flatMap(({ images }) => keptImages(source, images)))
    cpSync(path, join(agent.file('images'), basename(path)));
}

function makeWorktrees({ source, spec, ledger, from, created }: Branching): Target[] {
  return spec.targets.map((old, at) => {
    const head = stateAt(ledger, from, at + 1)?.head;
    // The source's worktree may be gone by now, and any checkout of the repo will do.
    const checkout = existsSync(old.path) ? old : { ...old, path: old.project };
    requirePresent({ ...checkout, gitDir: old.commonDir });
    const commit = head && reviveObjects(source, checkout, head) ? head : 'HEAD';
    return { ...created.addWorktree(checkout, commit, at), store: old.store };
  });
}

function inheritedCommits({ spec, ledger, from }: Branching): string[] {
  const made = spec.targets.flatMap((old, at) => {
    const head = stateAt(ledger, from, at + 1)?.head;
    return old.owned && head && isPresent(old) ? commitsMadeIn(old.path, head) : [];
  });
  return [...(spec.inheritedCommits ?? []), ...made];
}

/** The sides of a conflict are left out, since the merge that they belong to is not under way in the new worktree. */
function copyStaged(source: AgentPaths, target: Target, state: TreeState): void {
  const { staged = [], intended = [] } = gitStateAt(source, state) ?? {};
  if (!state.head || !(staged.length + intended.length) || readHead(target.path).head !== state.head) return;
  setIndex(source, target, { head: state.head, staged: staged.filter(({ stage }) => stage === 0), intended }, false);
}

function moved(path: string, pairs: readonly [string, string][]): string | undefined {
  const pair = pairs.find(([old]) => isAtOrUnder(path, old));
  return pair && join(pair[1], relative(pair[0], path));
}

/** A branch may run with another provider, so it gets no secret that git had stopped ignoring. */
function withoutPrivate(state: TreeState): TreeState {
  const hidden = state.hidden?.map((path) => ({ path, why: IS_PRIVATE })) ?? [];
  return { ...state, skipped: [...state.skipped, ...hidden] };
}

function inherit({ source, created: { agent }, spec, ledger, from }: Branching, trees: readonly Tree[]): Checkpoint[] {
  const place = (old: Conversation | null): Conversation | null =>
    old && { ...old, file: moved(old.file, [[source.home, agent.home]]) ?? old.file };
  const inherited = ledger.filter(({ id }) => id <= from.id);
  for (const [at, tree] of treesOf(source, spec.targets).entries()) linkObjects(tree.objects, trees[at]?.objects ?? '');
  for (const folder of ['conversations', 'commits'] as const) {
    if (existsSync(source.file(folder))) cpSync(source.file(folder), agent.file(folder), { recursive: true });
  }
  for (const { id, commit, dropped, trees: states } of inherited) {
    if (commit) writeRef(folderTree(agent), `refs/checkpoints/${id}`, commit);
    for (const [at, tree] of trees.entries()) {
      const state = states[at];
      if (state && (at ? !dropped : !commit || state.hidden)) writeRef(tree, snapshotRef(id, at), state.tree);
      if (state?.ignored && !(at && dropped)) writeRef(tree, ignoredRef(id, at), state.ignored);
    }
  }
  return inherited.map((checkpoint) => ({
    ...checkpoint,
    conversation: place(checkpoint.conversation),
    trees: checkpoint.trees.map((state, at) => ({ ...withoutPrivate(state), branch: trees[at]?.target?.branches[0] })),
  }));
}

/** Fills a new agent with the source's history, files and conversation as of one checkpoint. Returns remarks for the user. */
export async function copyAgent(branching: Branching, preparation: Preparation): Promise<string[]> {
  const { source, spec, ledger, from, conversation, changesHarness } = branching;
  const { agent } = branching.created;
  const { maxFileBytes } = readConfig(agent.root);
  initRepo(agent);
  preparation.progress?.('Copying its files');
  const targets = makeWorktrees(branching);
  for (const target of targets) ensureStore(targetTree(agent, target));
  const trees = treesOf(agent, targets);
  const inherited = inherit(branching, trees);
  writeLedger(agent, inherited);
  switchBranch(agent, 'main', from.commit ?? '');
  // The source's later files must not outlast its purge here.
  if (inherited.length < ledger.length) for (const tree of trees) dropUnneeded(tree);
  for (const [at, tree] of trees.entries()) {
    const state = stateAt(ledger, from, at);
    if (state) matchState(tree, withoutPrivate(state), maxFileBytes);
    if (state && tree.target) copyStaged(source, tree.target, state);
  }
  const remarks: string[] = [];
  for (const [at, worktree] of targets.entries()) {
    remarks.push(
      ...(await prepareWorktree(worktree, confined(preparation, spec.sandbox), spec.targets.slice(at, at + 1))),
    );
  }

  const pairs = treesOf(source, spec.targets).map(({ root }, at): [string, string] => [root, trees[at]?.root ?? root]);
  const paths = pairs.map(([old, now]) => `${old} is now ${now}`).join('; ');
  const toolsNote = changesHarness
    ? ' The conversation began in another program: call only the tools that you have now.'
    : '';
  const pathsNote = `You are now ${agent.name}, a branch of ${source.name}, and your files have moved: ${paths}. Use only the new paths.${toolsNote}`;
  const cwd = moved(spec.cwd, pairs) ?? targets[0]?.path ?? agent.dir;
  copyLog(branching);
  withRecording(agent, (recording) => {
    recording.changeSpec({
      ...spec,
      ...preparation.owner,
      run: undefined,
      targets,
      cwd: existsSync(cwd) ? cwd : (targets[0]?.path ?? agent.dir),
      pathsNote,
      inheritedCommits: inheritedCommits(branching),
    });
    // A cut that was made before is used as it is, and the branch has its own copy of that.
    const isOldCut = typeof conversation !== 'string' && conversation.place && !conversation.lines;
    const past = isOldCut ? { place: inherited.at(-1)?.conversation ?? null } : conversation;
    if (changesHarness) recording.note({ event: 'harness_changed' });
    recording.note({
      event: 'relocated',
      head: from.turn,
      notes: [pathsNote],
      conversation: typeof past === 'string' ? null : keepConversation(agent, past),
    });
    const message = `branched from ${source.name} at ${pointName(from.turn)}${changesHarness ? `, and continued in ${branching.harness?.title}` : ''}`;
    takeCheckpoint(recording, { kind: 'restored', subject: `branch] ${message}`, author: 'action' });
    recording.emit({ event: 'branched', other: source.name, to: from.turn, message });
    addToManifest(recording);
  });
  return remarks;
}
