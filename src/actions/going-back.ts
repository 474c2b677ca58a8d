import { viewAgent } from '../core/agent/agent-reader';
import { readInbox } from '../core/agent/inbox';
import { type Recording, specOf, withRecording } from '../core/agent/recording';
import { readState } from '../core/agent/state';
import { withoutRepo } from '../core/operations/points';
import { applyRestore, previewRestore, type Restore } from '../core/operations/restore';
import { conversationAt } from '../core/runtime/conversation';
import { type Interruption, interruptionOf, withAgentInterrupted } from '../core/runtime/interrupt';
import { harnessOf, whyOutOfReach } from '../core/runtime/lookup';
import { isAlive } from '../data/os/processes';
import { waitUntil } from '../data/os/waiting';
import { readTimeline } from '../data/store/audit-tail';
import type { AgentView } from '../domain/agent';
import type { Checkpoint } from '../domain/checkpoint';
import type { Plan } from '../domain/plan';
import { type Problem, Refusal, refuse } from '../domain/refusal';
import { plural } from '../domain/text';
import { lineOf, type Timeline, turnRanges } from '../domain/timeline';
import type { Context, Result } from './action';
import { command } from './inputs';

/** What rollback, undo, redo and a branch in place share. */

export interface Journey extends Omit<Restore, 'conversation' | 'wording'> {
  title: string;
  wantsConversation: boolean;
}

export interface Route {
  restore: Restore;
  interruption: Interruption;
  /** What it did, for the result. */
  account: string[];
}

export function needsCheckpoints({ name, hasRepo }: AgentView): Problem | undefined {
  return hasRepo ? undefined : withoutRepo(name);
}

const WILL = { undo: 'undoes', bring: 'brings', restore: 'Restores' };
const DID = { undo: 'undid', bring: 'brought', restore: 'Restored' };

function turnsLine(timeline: Timeline, { turn }: Checkpoint, scope: string, { undo, bring }: typeof WILL): string {
  const [now, then] = [lineOf(timeline), lineOf(timeline, turn)];
  const undone = [...now].filter((number) => !then.has(number));
  const back = [...then].filter((number) => !now.has(number));
  const parts = [undone.length && `${undo} ${turnRanges(undone)}`, back.length && `${bring} back ${turnRanges(back)}`];
  const text = parts.filter(Boolean).join(' and ') || `${undo} no turn`;
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}: ${scope}.`;
}

export function routeFor(journey: Journey, { harnesses }: Context): Route {
  const { agent, destination, files, title, wantsConversation, direction } = journey;
  const harness = harnessOf(harnesses, specOf(agent));
  const past = wantsConversation ? conversationAt(agent, harness, destination) : null;
  if (typeof past === 'string' && !files) {
    throw new Refusal(
      'no_conversation',
      `There is no conversation of ${agent.name} to rewind: ${past}.`,
      'Leave out --conversation-only to restore its files.',
    );
  }
  const conversation = typeof past === 'string' ? null : past;
  const interruption = interruptionOf(agent, harness, conversation);
  const { open, process } = readState(agent);
  const queued = readInbox(agent).messages.length;
  const scope = files && conversation ? 'files and conversation' : `${files ? 'files' : 'conversation'} only`;
  const timeline = readTimeline(agent.audit);
  const told = (verbs: typeof WILL): string[] => [
    files?.only.length
      ? `${verbs.restore} only the paths that you named.`
      : turnsLine(timeline, destination, scope, verbs),
    ...(typeof past === 'string' ? [`There is no conversation to rewind: ${past}.`] : []),
  ];
  const lines = [
    ...(open && isAlive(process) ? [`Stops turn ${open.turn}.`] : []),
    ...told(WILL),
    ...(queued ? [`Drops ${plural(queued, 'queued message')}.`] : []),
  ];
  const closing = `Everything is saved first: ${direction === 'undo' ? 'redo' : 'undo'} brings it back.`;
  return {
    restore: { ...journey, conversation, wording: { title, lines, closing } },
    interruption,
    account: told(DID),
  };
}

/** The caller holds the agent's action lock. `first` runs once the agent is still. */
export async function travel(
  route: Route,
  context: Context,
  approved?: Plan,
  first?: (recording: Recording) => void,
): Promise<Plan> {
  const { restore, interruption } = route;
  const { agent } = restore;
  if (interruption !== 'leave' && isAlive(readState(agent).process)) {
    // A refusal should not cost the agent its turn.
    const { blocked } = previewRestore(restore);
    if (blocked) refuse(blocked);
    context.progress(`Interrupting ${agent.name}`);
  }
  return withAgentInterrupted(agent, interruption, (recording) => {
    context.progress('Saving the present, and restoring');
    first?.(recording);
    return applyRestore(recording, restore, approved);
  });
}

/** Call it after the action lock is released: the supervisor waits for that before it launches the agent again. */
export async function arrival({ restore, account }: Route, plan: Plan, headline: string): Promise<Result> {
  const { agent, destination, direction, conversation } = restore;
  const isSettled = (): boolean => {
    const { supervisor, process, rewound } = readState(agent);
    return isAlive(process) ? !rewound : !isAlive(supervisor);
  };
  await waitUntil(isSettled, 5000);
  const written = plan.files.filter(({ action }) => action !== 'keep');
  const kept = plan.files.filter(({ action }) => action === 'keep').map(({ path, note }) => `Kept ${path}: ${note}.`);
  // Under the lock, the log has caught up with the state.
  const view = withRecording(agent, () => viewAgent(agent));
  const goOn = whyOutOfReach(view) ? [] : [`${command('send', agent.name)} "…"`];
  return {
    message: [
      [headline, ...account, `${plural(written.length, 'file')} changed.`].join(' '),
      ...kept.slice(0, 10),
    ].join('\n'),
    data: {
      agent: agent.name,
      turn: destination.turn,
      files: plan.files,
      conversation: conversation !== null,
      status: view.status,
    },
    next: [...goOn, command(direction === 'undo' ? 'redo' : 'undo', agent.name)],
  };
}
