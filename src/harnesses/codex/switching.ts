import * as v from 'valibot';
import { waitUntil } from '../../data/os/waiting';
import type { Prompt } from '../../domain/prompt';
import type { Tap } from './tap';
import { isPlanning, keepsProfile, modeOf, ownProfile, planning, type Settings, type Thread } from './thread';

/** Changes the mode and the model of the thread on the screen. Codex's config is not written to. */

const APPLY_MS = 10_000;

const WritingSchema = v.object({
  writable_roots: v.array(v.string()),
  network_access: v.boolean(),
  exclude_tmpdir_env_var: v.boolean(),
  exclude_slash_tmp: v.boolean(),
});
const ConfigSchema = v.object({ config: v.object({ sandbox_workspace_write: v.nullish(WritingSchema) }) });

const ASKING = { approvalPolicy: 'on-request', approvalsReviewer: 'user' };

/** What `--sandbox workspace-write` would give. The built-in profile of that name passes over the user's settings. */
async function editing({ call }: Tap): Promise<object> {
  const own = v.parse(ConfigSchema, await call('config/read', { cwd: process.cwd() })).config.sandbox_workspace_write;
  const sandboxPolicy = {
    type: 'workspaceWrite',
    writableRoots: own?.writable_roots,
    networkAccess: own?.network_access,
    excludeTmpdirEnvVar: own?.exclude_tmpdir_env_var,
    excludeSlashTmp: own?.exclude_slash_tmp,
  };
  return { sandboxPolicy };
}

/** The server answers before it has made the change. */
async function update(tap: Tap, thread: Thread, change: object, isMade: (now: Settings) => boolean): Promise<void> {
  await tap.call('thread/settings/update', { threadId: thread.id, ...change });
  if (!(await waitUntil(() => isMade(thread.settings), APPLY_MS, 5))) throw new Error('Codex did not make the change.');
}

export async function setPlanning(tap: Tap, thread: Thread, isOn: boolean): Promise<void> {
  if (isPlanning(thread.settings) !== isOn)
    await update(tap, thread, planning(isOn, thread.settings), (now) => isPlanning(now) === isOn);
}

export async function switchTo(
  tap: Tap,
  thread: Thread,
  { mode, model }: Pick<Prompt, 'mode' | 'model'>,
): Promise<void> {
  const willPlan = mode ? mode === 'plan' : isPlanning(thread.settings);
  const isIn = (settings: Settings): boolean => modeOf({ ...settings, collaborationMode: null }) === mode;
  if (mode && mode !== 'plan' && !isIn(thread.settings)) {
    const profile = ownProfile(thread.settings);
    if (profile) throw new Error(keepsProfile(profile));
    const isWary = thread.settings.approvalPolicy === 'untrusted';
    const approvals = mode === 'ask' ? ASKING : isWary ? { approvalPolicy: ASKING.approvalPolicy } : {};
    await update(
      tap,
      thread,
      { ...(mode === 'ask' ? { permissions: ':read-only' } : await editing(tap)), ...approvals },
      isIn,
    );
    Object.assign(tap.opening, { sandbox: mode === 'ask' ? 'read-only' : 'workspace-write' }, approvals);
  }
  if (model && model !== thread.settings.model) {
    // The interface would take a model that is set in plan mode for that mode's alone.
    await setPlanning(tap, thread, false);
    await update(tap, thread, { model }, (now) => now.model === model);
    tap.opening.model = model;
  }
  await setPlanning(tap, thread, willPlan);
}
