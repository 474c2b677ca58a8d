import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { logError } from '../../../data/os/debug-log';
import { isAlive, refOf } from '../../../data/os/processes';
import { outcomeOf } from '../../../data/os/run-command';
import { waitUntil } from '../../../data/os/waiting';
import { hasJournal } from '../../../data/store/journal';
import type { AgentPaths } from '../../../data/store/paths';
import type { AgentSpec } from '../../../domain/agent';
import { type Conversation, isAtOrUnder } from '../../../domain/checkpoint';
import { messageOf } from '../../../domain/refusal';
import { readState } from '../../fleet/state';
import { accountOf } from '../../harness/account';
import { conversationUpTo, keepConversation } from '../../harness/conversation';
import type { Harness, HarnessRun, Launch } from '../../harness/harness';
import { takeDueStart } from '../../record/checkpoint';
import { currentHold, dropStaleHold, limitReached } from '../../record/gate';
import { clearInbox, hasMessage, readInbox, takeBareSettings, takeMessage } from '../../record/inbox';
import { noteExit } from '../../record/intents';
import { type Recording, recordSafely, specOf, withRecording } from '../../record/recording';
import { ensurePorts } from '../ports';
import { prepareSandbox } from '../sandbox/launch';
import { agentEnvironment, restoreHome } from './environment';
import { failureOutput } from './output';
import { endProcesses, watchProcess } from './watch-process';

/** Harnesses delete old transcripts, and then the agent goes on from our copy. */
function resumable({ agent, state }: Recording, harness: Harness): Conversation | null {
  const { conversation } = state;
  if (!conversation || existsSync(conversation.file)) return conversation;
  if (harness.transcript.hasNoFile && !conversation.origin) return conversation;
  const past = conversation.origin ? '' : conversationUpTo(agent, harness, conversation);
  return typeof past === 'string' ? null : keepConversation(agent, past);
}

/** An agent that started in a subfolder of its target may have renamed or deleted that folder since. */
function startingFolder({ cwd, targets }: AgentSpec): string {
  return existsSync(cwd) ? cwd : (targets.find(({ path }) => isAtOrUnder(cwd, path))?.path ?? cwd);
}

/** Runs under the lock that `send` takes, so no message can arrive between the last check and the supervisor's exit. */
function nextRun(recording: Recording, harness: Harness, mayIdle: boolean): HarnessRun | 'wait' | 'retire' {
  const { agent, state } = recording;
  dropStaleHold(recording);
  if (state.hold?.for === 'rewind') return 'wait';
  takeBareSettings(recording);
  // A rollback that was cut short leaves half-written files. The command that finishes it comes before any launch.
  if (state.hold || hasJournal(agent) || !(hasMessage(agent) || (mayIdle && !state.launch.oneShot))) {
    // Messages that were lost with a damaged inbox would otherwise show as queued for ever.
    if (state.inbox.queued && !readInbox(agent).messages.length) clearInbox(recording);
    recording.emit({ event: 'supervised' });
    return 'retire';
  }
  const prompt = state.launch.oneShot || !harness.steersItself ? takeMessage(recording) : undefined;
  recording.note({ event: 'rewind_followed', conversation: resumable(recording, harness) });
  restoreHome(harness, state);
  recording.note({ event: 'account_chosen', account: accountOf(harness) });
  // Taking the message may have changed the mode or the model.
  const { spec } = recording;
  const runSpec = { ...spec, cwd: startingFolder(spec), headless: state.launch.oneShot };
  const env = agentEnvironment(agent, runSpec, harness);
  return { agent, spec: runSpec, prompt, conversation: state.conversation, env };
}

function start({ agent, spec, env }: HarnessRun, launch: Launch): ChildProcess {
  const [program = '', ...args] = launch.argv;
  const log = openSync(agent.file('output.log'), 'w', 0o600);
  const stdio: StdioOptions = spec.headless ? ['pipe', log, log] : 'inherit';
  if (!spec.headless) process.stdout.write('\u001bc');
  try {
    if (!existsSync(spec.cwd))
      throw new Error(`its folder ${spec.cwd} is gone: if it was moved, run \`mission-control doctor --fix\``);
    const child = spawn(program, args, { cwd: spec.cwd, env: { ...env, ...launch.env }, stdio });
    child.stdin?.on('error', (error) => logError('writing the prompt to a harness', error)).end(launch.input);
    return child;
  } finally {
    closeSync(log);
  }
}

interface Exit {
  code: number | null;
  signal: string | null;
  /** It could not be started at all. */
  error?: string;
  /** We ended it at rest, to launch it again. */
  isRestart?: boolean;
}

/** `ranTurn` is whether any turn began in this process. */
function recordExit(recording: Recording, harness: Harness, { code, signal, error }: Exit, ranTurn: boolean): void {
  const { agent, spec, state } = recording;
  const isMidRun = state.turn.stage !== 'rest';
  const neverBegan = !ranTurn && (state.inbox.prompt !== null || !state.process?.claimed);
  const failed = !state.hold && (error !== undefined || isMidRun || neverBegan || (code !== 0 && state.launch.oneShot));
  const how =
    code === 0 && !state.process?.claimed
      ? 'ended with none of our hooks run, as when they are turned off'
      : outcomeOf(code, signal);
  const output = failed && !signal ? failureOutput(agent, state, harness, ranTurn) : [];
  const failure = failed
    ? [error ?? `${spec.harness} ${how}`, output.join('\n').slice(-1500)].filter(Boolean).join(': ')
    : undefined;
  noteExit(recording, { code, signal: signal ?? undefined }, failure);
}

function notStarted(error: unknown): Exit {
  return { code: null, signal: null, error: messageOf(error) };
}

async function runOnce(run: HarnessRun, harness: Harness): Promise<Exit | undefined> {
  const { agent, spec, prompt } = run;
  const launch = await harness.launch(run);
  const child = withRecording(agent, (recording) => {
    const { state } = recording;
    if (state.hold || state.rewound) return undefined;
    const started = start(run, launch);
    const pidStart = started.pid ? refOf(started.pid).start : undefined;
    recording.emit({ event: 'launched', pid: started.pid, pidStart, oneShot: spec.headless });
    if (prompt === undefined && !hasMessage(agent))
      recording.emit({ event: 'idle', message: 'waiting for your message' });
    // Its hooks wait for this lock, so it can change nothing before.
    takeDueStart(recording);
    return started;
  });
  if (!child) return undefined;
  const exit = new Promise<Exit>((resolve) => {
    child.on('error', (error) => resolve(notStarted(error)));
    child.on('exit', (code, signal) => resolve({ code, signal }));
  });
  const passOn = (signal: NodeJS.Signals): boolean => child.kill(signal);
  process.on('SIGTERM', passOn).on('SIGHUP', passOn);
  const isRestart = await watchProcess(agent, harness, exit);
  process.off('SIGTERM', passOn).off('SIGHUP', passOn);
  return isRestart ? { code: 0, signal: null, isRestart } : exit;
}

async function runConfined(run: HarnessRun, harness: Harness): Promise<Exit | undefined> {
  const clearUp = run.spec.sandbox && prepareSandbox(run, harness);
  return runOnce(run, harness).finally(clearUp);
}

/** Follows a harness that was started by hand, or whose supervisor was killed. */
async function adoptProcess(agent: AgentPaths, harness: Harness): Promise<void> {
  const running = readState(agent).process;
  if (!isAlive(running)) return;
  const exit = waitUntil(() => !isAlive(running), Number.POSITIVE_INFINITY, 200);
  await watchProcess(agent, harness, exit);
  withRecording(agent, (recording) => {
    recordExit(recording, harness, { code: 0, signal: null }, true);
    recording.note({ event: 'terminal_lost' });
  });
}

/** Runs the agent's harness for each message, and again in the same pane after a rollback. */
export async function supervise(agent: AgentPaths, harness: Harness): Promise<void> {
  // Ctrl-C is the harness's, and a closed pane ends the harness first: what it left must still be saved.
  let isPaneGone = false;
  process.on('SIGINT', () => undefined).on('SIGQUIT', () => undefined);
  process.stdout.on('error', (error) => logError('writing to the pane', error));
  process.on('SIGHUP', () => {
    isPaneGone = true;
  });
  await adoptProcess(agent, harness);
  for (let mayIdle = true; ; ) {
    await waitUntil(() => currentHold(agent, readState(agent)) !== 'rewind', Number.POSITIVE_INFINITY, 30);
    await ensurePorts(agent).catch((error) => logError('finding ports for an agent', error));
    const run = withRecording(agent, (recording) => {
      if (isPaneGone) recording.note({ event: 'terminal_lost' });
      if (limitReached(specOf(agent).limits, recording.state)) clearInbox(recording);
      return nextRun(recording, harness, mayIdle);
    });
    if (run === 'retire') return;
    if (run === 'wait') continue;
    const { nextTurn } = readState(agent);
    const exit = await runConfined(run, harness).catch(notStarted);
    if (!exit) continue;
    const state = readState(agent);
    // A wrapper can die and leave the harness itself running.
    if (currentHold(agent, state) || isAlive(state.process)) await endProcesses(agent, state);
    recordSafely(agent, (recording) => recordExit(recording, harness, exit, state.nextTurn > nextTurn));
    mayIdle = state.hold?.for === 'rewind' || !!exit.isRestart;
  }
}
