import { existsSync, writeFileSync } from 'node:fs';
import { inspectTarget, requireCommit } from '../../data/git/repo';
import { logError } from '../../data/os/debug-log';
import { makeFolder } from '../../data/os/files';
import { isAlive } from '../../data/os/processes';
import { currentPane } from '../../data/os/tmux';
import { AgentPaths, fleetKillswitch } from '../../data/store/paths';
import { setUpWorkspace, type Workspace } from '../../data/store/workspace';
import type { AgentSpec, Target } from '../../domain/agent';
import type { Conversation } from '../../domain/checkpoint';
import { checkNewName, isFolderName } from '../../domain/names';
import type { ProcessRef } from '../../domain/process';
import { messageOf } from '../../domain/refusal';
import { listedStatus } from '../../domain/status';
import { oneLine } from '../../domain/text';
import { ensureRepo, START, tryCheckpoint } from './checkpoint';
import { publishStatus } from './effects';
import { switchRecording } from './intents';
import type { Recording } from './recording';
import { cutShort } from './turns';

export function isDisabledByVariable(): boolean {
  return /^(1|true)$/i.test(process.env.PI_SHADOW_GIT_DISABLED?.trim() ?? '');
}

export function targetsByVariable(): string[] {
  return (process.env.PI_TARGET_REPOS ?? '').split(',').flatMap((path) => path.trim() || []);
}

export function targetBranchByVariable(): string | undefined {
  return oneLine(process.env.PI_TARGET_BRANCH ?? '', 200) || undefined;
}

/** Makes the folder of an agent that reports to us by itself. */
export function createAgentDir(workspace: Workspace, name: string): AgentPaths {
  if (!isFolderName(name)) checkNewName(name);
  const agent = new AgentPaths(workspace.root, name);
  setUpWorkspace(workspace);
  makeFolder(agent.dir, 0o700);
  return agent;
}

/** The usable ones among `paths`. The others are logged, and the agent goes on without them. */
export function usableTargets(recording: Recording, paths: readonly string[]): Target[] {
  const known = [recording.agent.dir, ...recording.spec.targets.map(({ path }) => path)];
  return paths.flatMap((path) => {
    try {
      const target = known.includes(path) ? null : inspectTarget(path);
      if (target) requireCommit(target);
      return target ?? [];
    } catch (error) {
      logError('adding a target', error);
      recording.emit({ event: 'patch_error', file: path, error: messageOf(error) });
      return [];
    }
  });
}

/** Makes a new agent known to the workspace, whose killswitch then covers it. */
export function addToManifest(recording: Recording): void {
  const { agent } = recording;
  publishStatus(recording, [{ effect: 'list', status: listedStatus(recording.state) }]);
  writeFileSync(agent.audit, '', { flag: 'a', mode: 0o600 });
  if (existsSync(fleetKillswitch(agent.root)) || isDisabledByVariable()) switchRecording(recording, false);
}

/** Describes a new agent and takes its start checkpoint. For a known one, it only adds targets. */
export function register(recording: Recording, fields: Partial<AgentSpec>): void {
  const { agent, state, spec, isNew } = recording;
  const all = [...spec.targets, ...(fields.targets ?? [])];
  const targets = all.filter(
    ({ path }, at) => path !== agent.dir && all.findIndex((other) => other.path === path) === at,
  );
  const isStart = state.nextTurn === 0 && state.checkpoints.base.length === 0;
  if (!isNew && !isStart && targets.length === spec.targets.length) return;
  recording.changeSpec(isNew ? { ...fields, targets } : { targets });
  if (isNew) addToManifest(recording);
  try {
    if (!recording.isOff) ensureRepo(recording);
  } catch (error) {
    logError("making an agent's repo", error);
    recording.emit({ event: 'git_init_error', error: messageOf(error) });
  }
  tryCheckpoint(recording, isStart ? START : { kind: 'prompt' });
}

interface Session {
  /** The harness's process, where it is known. */
  process: ProcessRef | null;
  conversation?: Conversation;
  /** For an agent that was started by hand: it exits when its prompt is done. */
  oneShot?: boolean;
  /** The value of the variable that names its harness's folder, such as CODEX_HOME, or ''. Later launches get the same. */
  home?: string;
}

/** Whether another harness is already this agent: then `process` is one that the agent started, and is not recorded. */
export function belongsToAnother({ state }: Pick<Recording, 'state'>, process: ProcessRef): boolean {
  return !!state.process?.claimed && state.process.pid !== process.pid && isAlive(state.process);
}

export function startSession(
  recording: Recording,
  { process, conversation, oneShot = false, home }: Session,
  extra?: object,
): void {
  const { state } = recording;
  cutShort(recording);
  if (!isAlive(state.supervisor)) {
    if (state.supervisor) recording.emit({ event: 'supervised' });
    recording.note({ event: 'started_by_hand', pane: process && currentPane(), oneShot });
  }
  if (conversation) noteConversation(recording, conversation);
  // A dialog held the start back, and is gone now. With a prompt due, the agent is pending and not idle.
  if (state.phase.name === 'waiting' && state.inbox.prompt !== null) recording.emit({ event: 'answered' });
  recording.emit(
    {
      event: 'session_start',
      pid: process?.pid,
      pidStart: process?.start,
      oneShot: state.launch.oneShot,
      home: recording.spec.sandbox ? undefined : home,
    },
    extra,
  );
}

export function endSession(recording: Recording, extra?: object): void {
  const { state } = recording;
  recording.emit({ event: 'session_shutdown' }, { stats: state.stats, ...extra });
  // A supervisor waits until the process is really gone, and an action that ends it takes its own checkpoint.
  if (!state.supervisor && !state.hold) cutShort(recording);
}

/** Where the agent now is in its harness's transcript. */
export function noteConversation(recording: Recording, conversation: Conversation | null): void {
  recording.note({ event: 'conversation_moved', conversation });
}
