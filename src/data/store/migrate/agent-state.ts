import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { AgentStateSchema, isInTurn, newAgentState, owesAnswer, type StateDraft } from '../../../domain/agent-state';
import { ProcessRefSchema } from '../../../domain/process';
import { readIfSound } from '../../os/documents';
import { remove } from '../../os/files';
import { type SavedState, SavedStateSchema } from '../agent-state';
import type { AgentPaths } from '../paths';

/**
 * Version 1 of an agent's state was flat, and lay in two files. Every older build writes recorder.json, so its fields
 * are the newest. Those after 0.1.0 add agent-state.json, which has the status too. Version 2 has a file of another
 * name, since an older recorder rebuilds a state that is missing, but drops its events at one that is newer.
 */

const { phase, launch, inbox, spent, checkpoints, report, ...now } = AgentStateSchema.entries;
const [number, flag, process] = [v.number(), v.boolean(), v.optional(v.nullable(ProcessRefSchema), null)];

const RecorderSchema = v.object({
  ...v.pick(AgentStateSchema, ['nextTurn', 'head', 'stats', 'supervisor', 'conversation', 'rewound', 'harness'])
    .entries,
  ...v.omit(launch, ['home']).entries,
  ...v.pick(inbox, ['prompt', 'notes']).entries,
  ...v.pick(checkpoints, ['base', 'unsaved']).entries,
  ...report.entries,
  open: v.nullable(v.object({ tools: number, results: number })),
  betweenPrompts: flag,
  spent: v.object({ turns: number, cost: number }),
  nextCheckpoint: number,
  checkpointAt: number,
  process,
  claimed: flag,
  server: process,
  intent: v.nullable(v.picklist(['stop', 'rewind'])),
  still: flag,
  suspended: flag,
});
type Recorder = v.InferOutput<typeof RecorderSchema>;

const WholeSchema = v.object({
  ...v.pick(SavedStateSchema, ['spec', 'logged']).entries,
  state: v.object({
    ...RecorderSchema.entries,
    ...v.pick(AgentStateSchema, ['lastAt', 'failure', 'isNewSession', 'recording', 'unobserved']).entries,
    ...v.omit(phase, ['name']).entries,
    ...v.omit(spent, ['turns', 'reply']).entries,
    phase: phase.entries.name,
    inTurn: flag,
    awaitingModel: flag,
    pauseAsked: flag,
    stopping: flag,
    awaitsUser: flag,
    queued: number,
    dropped: v.optional(number, 0),
    limit: v.optional(now.limit, null),
    limitWatcher: process,
    replyUsage: spent.entries.reply,
    home: launch.entries.home,
  }),
});

function turnOf({ open, betweenPrompts }: Recorder, state: StateDraft): StateDraft['turn'] {
  if (open) return { stage: 'open', ...open, isHalted: !isInTurn(state) };
  if (!betweenPrompts) return { stage: 'between', awaitsModel: owesAnswer(state) };
  const cutIn = isInTurn(state) ? 'open' : 'between';
  return { stage: 'rest', cutIn: owesAnswer(state) ? cutIn : null };
}

/** The schema leaves each group with the fields that belong to it. */
function withFields(state: StateDraft, old: Recorder): StateDraft {
  const { process, claimed, intent, prompt, notes } = old;
  return v.parse(AgentStateSchema, {
    ...state,
    ...old,
    phase: state.phase,
    turn: turnOf(old, state),
    process: process && { ...process, claimed },
    launch: { ...state.launch, ...old },
    hold: intent && { for: intent, isStill: old.still },
    pause: old.suspended ? 'suspended' : state.pause,
    inbox: { ...state.inbox, prompt, notes },
    // The log lacks what was spent under the killswitch.
    spent: { ...state.spent, turns: old.spent.turns, cost: old.spent.cost || state.spent.cost },
    checkpoints: { ...old, next: old.nextCheckpoint, lastAt: old.checkpointAt },
    report: old,
  });
}

/** agent-state.json, in today's form. */
export function readOlderState(agent: AgentPaths): SavedState | undefined {
  const whole = readIfSound(agent.file('agent-state.json'), WholeSchema);
  if (!whole) return undefined;
  const old = whole.state;
  const dismissal = old.awaitsUser ? 'done' : null;
  const status: StateDraft = {
    ...newAgentState(),
    phase: { ...old, name: old.phase },
    turn: old.inTurn ? { stage: 'rest', cutIn: 'open' } : { stage: 'between', awaitsModel: old.awaitingModel },
    pause: old.pauseAsked ? 'asked' : null,
    dismissal: old.stopping ? 'ending' : dismissal,
    inbox: old,
    spent: { ...old, turns: 0, reply: old.replyUsage },
  };
  return { ...whole, state: withFields(status, old), nextTurn: old.nextTurn, older: [] };
}

/** `state` with the fields of recorder.json, unless that is missing or damaged. */
export function withRecorderFile(agent: AgentPaths, state: StateDraft): StateDraft | undefined {
  const old = readIfSound(agent.file('recorder.json'), RecorderSchema);
  return old && withFields(state, old);
}

export function hasRecorderFile(agent: AgentPaths): boolean {
  return existsSync(agent.file('recorder.json'));
}

/** An older build that found them would give out the numbers of turns and checkpoints again. */
export function removeOlderState(agent: AgentPaths): void {
  remove(agent.file('agent-state.json'));
  remove(agent.file('recorder.json'));
}
