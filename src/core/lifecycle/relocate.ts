import { join, relative } from 'node:path';
import { readLedger, writeLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type Conversation, isAtOrUnder } from '../../domain/checkpoint';
import { conversationUpTo, keepConversation } from '../harness/conversation';
import type { Harnesses } from '../harness/harness';
import { harnessOf } from '../harness/lookup';
import type { Recording } from '../record/recording';

/** Brings an agent's record up to date after its folder, its targets or their branches got other names. */
export function relocateRecord(recording: Recording, old: AgentPaths, targets: Target[], harnesses: Harnesses): void {
  const { agent, spec, state } = recording;
  const pairs = [[old.dir, agent.dir], ...spec.targets.map(({ path }, at) => [path, targets[at]?.path ?? path])];
  const moves = pairs.map(([from = '', to = '']) => ({ from, to })).filter(({ from, to }) => from !== to);
  const moved = (path: string): string => {
    const move = moves.find(({ from }) => isAtOrUnder(path, from));
    return move ? join(move.to, relative(move.from, path)) : path;
  };
  const movedPlace = (place: Conversation | null): Conversation | null =>
    place && { ...place, file: moved(place.file) };
  const renamed = (branch: string | undefined, at: number): string | undefined =>
    targets[at]?.branches[spec.targets[at]?.branches.indexOf(branch ?? '') ?? -1] ?? branch;
  const ledger = readLedger(agent).map((checkpoint) => ({
    ...checkpoint,
    conversation: movedPlace(checkpoint.conversation),
    trees: checkpoint.trees.map((tree, at) => ({ ...tree, branch: renamed(tree.branch, at - 1) })),
  }));
  writeLedger(agent, ledger);
  const paths = moves.map(({ from, to }) => `${from} is now ${to}`).join('; ');
  const pathsNote = moves.length
    ? `You are now ${agent.name}, and your files have moved: ${paths}. Use only the new paths.`
    : spec.pathsNote;
  recording.changeSpec({ targets, cwd: moved(spec.cwd), pathsNote });
  if (!moves.length || !pathsNote) return;
  // A session that is resumed works in the folder that it began in, so the agent goes on from a copy, as a branch does.
  const [harness, place] = [harnessOf(harnesses, spec), movedPlace(state.conversation)];
  const past = harness && place ? conversationUpTo(agent, harness, place) : '';
  const conversation = typeof past === 'string' ? null : keepConversation(agent, past);
  recording.note({ event: 'relocated', head: state.head, notes: [...state.inbox.notes, pathsNote], conversation });
}
