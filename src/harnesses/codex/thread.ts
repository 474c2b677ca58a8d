import * as v from 'valibot';
import type { Connection } from './app-server';

/** A thread is what Codex's app-server calls a conversation. */

const named = v.object({ type: v.string() });
const SHARED = {
  model: v.string(),
  approvalPolicy: v.unknown(),
  approvalsReviewer: v.optional(v.string()),
  activePermissionProfile: v.nullish(v.object({ id: v.string() })),
  collaborationMode: v.nullish(v.object({ mode: v.string() })),
};

export const SettingsSchema = v.object({ ...SHARED, sandboxPolicy: named, effort: v.nullish(v.string(), null) });
export type Settings = v.InferOutput<typeof SettingsSchema>;

/** The server's answer when a thread of the user's is started, resumed or forked. */
export const OpenedSchema = v.pipe(
  v.object({
    ...SHARED,
    sandbox: named,
    reasoningEffort: v.nullish(v.string(), null),
    thread: v.object({
      id: v.string(),
      ephemeral: v.literal(false),
      parentThreadId: v.nullish(v.never()),
    }),
  }),
  v.transform(({ thread: { id }, sandbox, reasoningEffort, ...rest }) => {
    const settings: Settings = { ...rest, sandboxPolicy: sandbox, effort: reasoningEffort };
    return { id, settings };
  }),
);
export type Thread = v.InferOutput<typeof OpenedSchema>;

const RolloutSchema = v.object({ thread: v.object({ path: v.string() }) });

export const TurnSchema = v.object({
  turn: v.object({ id: v.string(), status: v.string(), error: v.nullish(v.object({ message: v.string() })) }),
});

export function isPlanning({ collaborationMode }: Pick<Settings, 'collaborationMode'>): boolean {
  return collaborationMode?.mode === 'plan';
}

/** The change of settings with which a thread enters or leaves plan mode. */
export function planning(isOn: boolean, { model, effort }: Settings): object {
  const settings = { model, reasoning_effort: effort, developer_instructions: null };
  return { collaborationMode: { mode: isOn ? 'plan' : 'default', settings } };
}

/** Codex's built-in profiles of permissions begin with a colon. One of the user's may forbid what a mode would allow. */
export function ownProfile({ activePermissionProfile: profile }: Partial<Settings>): string | undefined {
  return profile && !profile.id.startsWith(':') ? profile.id : undefined;
}

export function keepsProfile(name: string): string {
  return `Codex has your own profile of permissions, ${name}. That mode would drop what the profile forbids.`;
}

/** Our name for the mode where one fits, and otherwise Codex's own. */
export function modeOf(settings: Omit<Settings, 'model' | 'effort'>): string {
  const { sandboxPolicy, approvalPolicy, approvalsReviewer = 'user' } = settings;
  if (isPlanning(settings)) return 'plan';
  const profile = ownProfile(settings);
  if (profile) return profile;
  if (sandboxPolicy.type === 'workspaceWrite') return approvalPolicy === 'untrusted' ? 'untrusted' : 'edit';
  if (sandboxPolicy.type !== 'readOnly') return 'full-access';
  return approvalPolicy !== 'never' && approvalsReviewer === 'user' ? 'ask' : 'read-only';
}

/** After a rewind, that is not the one that the thread was opened with. */
export async function rolloutOf(call: Connection['call'], threadId: string): Promise<string> {
  return v.parse(RolloutSchema, await call('thread/read', { threadId })).thread.path;
}

/** Gives the thread's rollout once it is compacted. */
export async function compact({ call, next }: Connection, threadId: string): Promise<string> {
  const [ended] = await Promise.all([next('turn/completed', threadId), call('thread/compact/start', { threadId })]);
  const { status, error } = v.parse(TurnSchema, ended.params).turn;
  if (status !== 'completed') throw new Error(error?.message ?? `The compaction was ${status}.`);
  return rolloutOf(call, threadId);
}
