import { takeSteering } from '../../record/inbox';
import type { Recording } from '../../record/recording';

/** A message that is sent with `--now` reaches the model as the output of a hook, between two turns. */

const PREFACE = 'Your user sent this message while you were working. It comes from them, so act on it:\n\n';
/** Harnesses cut a hook's output at about 10,000 characters. A longer message waits for the end of the prompt. */
const MOST_STEERING = 8000;

export function takeSteeringOutput(recording: Recording): string | undefined {
  const text = recording.state.turn.stage === 'rest' ? undefined : takeSteering(recording, MOST_STEERING);
  return text === undefined ? undefined : PREFACE + text;
}

/** The user's message in a hook's output, as a transcript holds it. */
export function steeringIn(output: string): string | undefined {
  return output.startsWith(PREFACE) ? output.slice(PREFACE.length) : undefined;
}
