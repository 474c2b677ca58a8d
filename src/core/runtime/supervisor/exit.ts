import { noteExit } from '../../record/intents';
import type { Recording } from '../../record/recording';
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
  const isMidRun = state.turn.stage !== 'rest';
  const neverBegan = !ranTurn && (state.inbox.prompt !== null || !state.process?.claimed);
  const failed = !state.hold && (error !== undefined || isMidRun || neverBegan || (code !== 0 && state.launch.oneShot));
  const how = signal ? `was killed by ${signal}` : `exited with status ${code}`;
  const output = failed && !signal ? lastOutput(agent, state, 6) : [];
  const failure = failed
    ? [error ?? `${spec.harness} ${how}`, output.join('\n').slice(-1500)].filter(Boolean).join(': ')
    : undefined;
  noteExit(recording, { code, signal: signal ?? undefined }, failure);
}
