import * as v from 'valibot';
import { AuthorSchema, ConversationSchema, TreeStateSchema } from './checkpoint';
import { ContextUseSchema, STOP_REASONS } from './events';
import { PaneSchema, ProcessRefSchema } from './process';
import { PromptSchema } from './prompt';
import { AccountSchema } from './quota';
import { SpentSchema } from './usage';
import { UsageLimitSchema } from './usage-limit';

const [number, flag, text] = [v.number(), v.boolean(), v.nullable(v.string())];
const process = v.nullable(ProcessRefSchema);

const TurnSchema = v.variant('stage', [
  /** Turn `nextTurn - 1` has begun, and has no checkpoint yet. If it `isHalted`, a stop or a new launch has overtaken it. */
  v.object({ stage: v.literal('open'), tools: number, results: number, isHalted: flag }),
  /** Between two turns of a prompt. If the last one called tools, it `awaitsModel`. */
  v.object({ stage: v.literal('between'), awaitsModel: flag }),
  /** Between prompts. `cutIn` is the stage in which the last one was cut short, as by a crash. */
  v.object({ stage: v.literal('rest'), cutIn: v.nullable(v.picklist(['open', 'between'])) }),
]);

export const AgentStateSchema = v.object({
  /** What it is doing, as far as its events tell. `statusOf` adds whether its process lives. */
  phase: v.object({
    name: v.picklist(['new', 'pending', 'working', 'waiting', 'held', 'idle', 'ended', 'stopped', 'crashed']),
    since: number,
    /** The question, or why it stopped, in words. */
    reason: text,
    stopReason: v.nullable(v.picklist(STOP_REASONS)),
  }),
  /** The time of the newest logged event. */
  lastAt: number,
  failure: text,

  turn: TurnSchema,
  nextTurn: number,
  /** The recorded turn that the agent stands on; null is the start. */
  head: v.nullable(number),
  /** The session is open, and has had no turn yet. */
  isNewSession: flag,

  /** Until the harness has `claimed` it by reporting from there, it may be a wrapper around the harness. */
  process: v.nullable(v.object({ ...ProcessRefSchema.entries, claimed: flag })),
  supervisor: process,
  /** A process that runs its session among others, and so is not ours to end. */
  server: process,
  launch: v.object({
    /** A supervisor launched it, and so can launch it again. */
    ours: flag,
    /** The process exits when its prompt is done. */
    oneShot: flag,
    pane: v.nullable(PaneSchema),
    /** The variable that names its harness's folder, as its last session had it: '' if not set, null if not known. */
    home: text,
  }),

  /** Why no further turn may start. A harness that steers itself `isStill` once it has interrupted its work. */
  hold: v.nullable(
    v.variant('for', [v.object({ for: v.literal('stop') }), v.object({ for: v.literal('rewind'), isStill: flag })]),
  ),
  /** `suspended`: the pause was so long that its process was ended in the middle of a prompt. */
  pause: v.nullable(v.picklist(['asked', 'suspended'])),
  /** It was stopped or rolled back, so only a person's message may start it again. While `ending`, an exit is no crash. */
  dismissal: v.nullable(v.picklist(['ending', 'done'])),
  /** The usage limit that ended its last run. It stays after the reset, until the agent is set going again. */
  limit: v.nullable(UsageLimitSchema),
  /** The process that will have it go on after that limit. */
  limitWatcher: process,

  inbox: v.object({
    queued: number,
    /** Messages that never reached it, since a person last sent one. */
    dropped: number,
    /** The prompt that the next turn answers. */
    prompt: v.nullable(PromptSchema),
    /** What the agent is told along with its next prompt. */
    notes: v.array(v.string()),
  }),
  /** What goes on in the background of its process, and will set it going again. */
  waitsFor: v.optional(v.array(v.string()), () => []),
  spent: SpentSchema,
  /** These three are as its harness last told. */
  mode: v.optional(text, null),
  model: v.optional(text, null),
  context: v.optional(v.nullable(ContextUseSchema), null),
  /** The log-in that we last launched it with. */
  account: v.optional(v.nullable(AccountSchema), null),

  checkpoints: v.object({
    next: number,
    lastAt: number,
    /** The trees that the current turn began from. */
    base: v.array(TreeStateSchema),
    /** Whose changes a missed checkpoint left for the next one. */
    unsaved: v.nullable(AuthorSchema),
  }),
  conversation: v.nullable(ConversationSchema),
  /** A rollback changed `conversation`, and the running process has yet to follow. */
  rewound: flag,
  /** What a harness keeps between its hooks. */
  harness: v.record(v.string(), v.unknown()),
  /** The killswitch is not on. */
  recording: flag,
  /** Why some of its work is not being recorded. */
  unobserved: text,

  /** As pi-shadow-git logs them. */
  stats: v.object({ commits: number, commitErrors: number, toolCalls: number, turns: number, patchesCaptured: number }),
  /** What others are told. `listed` is the status last written to the manifest, and `told` that last given to the notify command. */
  report: v.object({ errors: number, lastTool: text, listed: text, told: text }),
});

/** The state in the hands of the reducer, which alone changes it. */
export type StateDraft = v.InferOutput<typeof AgentStateSchema>;

/** All that is known of an agent. */
export type AgentState = { readonly [Key in keyof StateDraft]: Readonly<StateDraft[Key]> };

export function newAgentState(): StateDraft {
  return {
    phase: { name: 'new', since: 0, reason: null, stopReason: null },
    lastAt: 0,
    failure: null,
    turn: { stage: 'rest', cutIn: null },
    nextTurn: 0,
    head: null,
    isNewSession: false,
    process: null,
    supervisor: null,
    server: null,
    launch: { ours: false, oneShot: false, pane: null, home: null },
    hold: null,
    pause: null,
    dismissal: null,
    limit: null,
    limitWatcher: null,
    inbox: { queued: 0, dropped: 0, prompt: null, notes: [] },
    waitsFor: [],
    spent: { turns: 0, cost: null, tokens: 0, costEstimated: false, unpriced: [], reply: null },
    mode: null,
    model: null,
    context: null,
    account: null,
    checkpoints: { next: 0, lastAt: 0, base: [], unsaved: null },
    conversation: null,
    rewound: false,
    harness: {},
    recording: true,
    unobserved: null,
    stats: { commits: 0, commitErrors: 0, toolCalls: 0, turns: 0, patchesCaptured: 0 },
    report: { errors: 0, lastTool: null, listed: null, told: null },
  };
}

/** A turn began, and neither ended nor was stopped. It stays true after a crash. */
export function isInTurn({ turn }: AgentState): boolean {
  return turn.stage === 'open' ? !turn.isHalted : turn.stage === 'rest' && turn.cutIn === 'open';
}

/** It is in a turn, or the model has yet to answer the results of the last one. */
export function owesAnswer({ turn }: AgentState): boolean {
  if (turn.stage === 'open') return !turn.isHalted;
  return turn.stage === 'between' ? turn.awaitsModel : turn.cutIn !== null;
}

export function isMidRun(state: AgentState): boolean {
  return owesAnswer(state) || state.phase.name === 'pending' || state.phase.name === 'held';
}

/** Says that an agent which has replied is not finished, if it is not. */
export function waitsForText({ waitsFor }: { waitsFor: readonly string[] }): string | undefined {
  return waitsFor.length ? `waits in the background for ${waitsFor.join('; ')}` : undefined;
}

export function isStill({ hold }: AgentState): boolean {
  return hold?.for === 'rewind' && hold.isStill;
}

/** It is between prompts, and none is on its way to the model. */
export function isFree({ turn, inbox }: AgentState): boolean {
  return turn.stage === 'rest' && !inbox.prompt;
}
