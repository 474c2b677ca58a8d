import { announce, listAs } from '../../agent/announce';
import { clearInbox } from '../../agent/inbox';
import type { Recording } from '../../agent/recording';
import { cutShort } from '../../agent/turns';
import { lastOutput } from './output';

export interface Exit {
  code: number | null;
  signal: string | null;
  /** It could not be started at all. */
  error?: string;
}

/** `ranTurn` is whether any turn began in this process. */
export function recordExit(recording: Recording, { code, signal, error }: Exit, ranTurn: boolean): void {
  const { agent, spec, state } = recording;
  const isMidRun = state.open !== null || !state.betweenPrompts;
  const neverBegan = !ranTurn && (state.prompt !== null || !state.claimed);
  const failed = !state.intent && (error !== undefined || isMidRun || neverBegan || (code !== 0 && state.oneShot));
  const how = signal ? `was killed by ${signal}` : `exited with status ${code}`;
  const output = failed && !signal ? lastOutput(agent, state, 6) : [];
  const failure = failed
    ? [error ?? `${spec.harness} ${how}`, output.join('\n').slice(-1500)].filter(Boolean).join(': ')
    : undefined;
  // Launching again for the next message would only fail again.
  if (failed) clearInbox(recording);
  recording.log('exited', { code, signal: signal ?? undefined, error: failure });
  Object.assign(state, { process: null, claimed: false, prompt: null, waiting: false });
  if (state.intent) return;
  cutShort(recording);
  state.betweenPrompts = true;
  if (failed || state.listed !== 'error') listAs(recording, failed ? 'error' : 'done');
  if (failed) announce(recording, isMidRun ? 'crashed' : 'error', failure);
  else if (state.oneShot) announce(recording, state.listed === 'error' ? 'error' : 'done');
}
