import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { memoryOf } from '../../core/harness/hooks/memory';
import { knownLines } from '../../core/harness/parsing';
import { noteContext, noteQuotas, noteSettings } from '../../core/record/readings';
import type { Recording } from '../../core/record/recording';
import { noteConversation } from '../../core/record/sessions';
import { sizeOf } from '../../data/os/files';
import { readLines } from '../../data/store/transcripts';
import { windowOf } from '../../domain/quota';
import { socketLink } from './folders';
import { recentLines } from './rollout';
import { modeOf } from './thread';

/** What a rollout tells of Codex's mode, model, context and quota. */

const TurnContextSchema = v.object({
  type: v.literal('turn_context'),
  payload: v.object({
    model: v.string(),
    approval_policy: v.unknown(),
    approvals_reviewer: v.optional(v.string()),
    sandbox_policy: v.object({ type: v.string() }),
    active_permission_profile: v.nullish(v.object({ id: v.string() })),
    collaboration_mode: v.nullish(v.object({ mode: v.string() })),
  }),
});

const WindowSchema = v.nullish(
  v.object({ used_percent: v.number(), window_minutes: v.nullish(v.number()), resets_at: v.nullish(v.number()) }),
);
const CountSchema = v.object({
  timestamp: v.string(),
  payload: v.object({
    type: v.literal('token_count'),
    info: v.nullish(
      v.object({
        last_token_usage: v.object({ input_tokens: v.number(), total_tokens: v.number() }),
        model_context_window: v.nullish(v.number()),
      }),
    ),
    rate_limits: v.nullish(
      v.object({ limit_id: v.nullish(v.string()), primary: WindowSchema, secondary: WindowSchema }),
    ),
  }),
});

const CollaborationSchema = v.object({ collaboration_mode: v.object({ mode: v.string() }) });
const AppliedSchema = v.object({
  payload: v.union([CollaborationSchema, v.object({ thread_settings: CollaborationSchema })]),
});

/** Whether Codex would resume this rollout in plan mode. */
export function wasPlanning(file: string): boolean {
  const { payload } = knownLines(AppliedSchema, readLines(file).lines, '"collaboration_mode"').at(-1) ?? {};
  return (
    (payload && 'thread_settings' in payload ? payload.thread_settings : payload)?.collaboration_mode.mode === 'plan'
  );
}

function readSettings(recording: Recording, lines: string[]): void {
  const found = knownLines(TurnContextSchema, lines, '"turn_context"').at(-1)?.payload;
  if (!found) return;
  const mode = modeOf({
    sandboxPolicy: { type: found.sandbox_policy.type.replace(/-(\w)/g, (_, letter) => letter.toUpperCase()) },
    approvalPolicy: found.approval_policy,
    approvalsReviewer: found.approvals_reviewer,
    activePermissionProfile: found.active_permission_profile,
    collaborationMode: found.collaboration_mode,
  });
  // Headless, it is refused what it would ask for.
  const isAsking = mode === 'read-only' && recording.state.launch.oneShot;
  noteSettings(recording, { mode: isAsking ? 'ask' : mode, model: found.model });
}

function readFigures(recording: Recording, lines: string[], since: number): void {
  const counts = knownLines(CountSchema, lines, '"token_count"').flatMap(({ timestamp, payload }) =>
    Date.parse(timestamp) >= since ? { ...payload, seenAt: Date.parse(timestamp) } : [],
  );
  const { last_token_usage: last, model_context_window: size } = counts.at(-1)?.info ?? {};
  // After a compaction it has an estimate, with no input.
  if (last) noteContext(recording, last.input_tokens && size ? { used: last.total_tokens, size } : null);
  // Other limits are those of single models.
  const { rate_limits: limits, seenAt } =
    counts.findLast(({ rate_limits: own }) => own && (own.limit_id ?? 'codex') === 'codex') ?? {};
  const quotas = [limits?.primary, limits?.secondary].flatMap((window) => {
    if (!window?.window_minutes) return [];
    const resetsAt = window.resets_at ? window.resets_at * 1000 : null;
    return { window: windowOf(window.window_minutes), usedPercent: window.used_percent, resetsAt, seenAt };
  });
  noteQuotas(recording, quotas);
}

/** Call it before each request and at the end of a prompt. Only what the last turn has added is news. */
export function takeReadings(recording: Recording): void {
  const { agent, state } = recording;
  const { transcript: file, turnAt } = memoryOf(state);
  if (!file) return;
  const lines = recentLines(file);
  // An app-server tells of a change at once, and the rollout only with the next prompt.
  if (!existsSync(socketLink(agent))) readSettings(recording, lines);
  if (state.turn.stage === 'open') readFigures(recording, lines, turnAt);
}

/** A launch must go on from the thread that was compacted, and not from a cut that it was made of. */
export function noteCompacted(recording: Recording, file: string): void {
  noteConversation(recording, { file, bytes: sizeOf(file) });
  noteContext(recording, null);
}
