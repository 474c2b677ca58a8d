import { logError } from '../../data/os/debug-log';
import type { AgentPaths } from '../../data/store/paths';
import { queueMessage, takeSteering } from './inbox';
import { type Recording, recordSafely } from './recording';

/** Reverses `takeSteering`, which added the text to the next turn's prompt. */
function putBack(recording: Recording, text: string): void {
  const { inbox, hold, dismissal } = recording.state;
  const { prompt } = inbox;
  // A stop or a rollback drops the message itself, and says so.
  if (hold || dismissal) return;
  if (prompt?.text.endsWith(text)) {
    const earlier = prompt.text.slice(0, -text.length).trimEnd();
    recording.note(earlier ? { event: 'prompt_handed', ...prompt, text: earlier } : { event: 'prompt_dropped' });
  }
  queueMessage(recording, { text, cause: prompt?.cause, urgency: 'now' });
}

/** Hands over the messages that were sent with `--now`. If the harness refuses them, they wait for the next chance. */
export async function steerThrough(agent: AgentPaths, hand: (text: string) => Promise<unknown>): Promise<void> {
  const text = recordSafely(agent, takeSteering);
  if (text === undefined) return;
  try {
    await hand(text);
  } catch (error) {
    logError(`steering ${agent.name}`, error);
    recordSafely(agent, (recording) => putBack(recording, text));
  }
}
