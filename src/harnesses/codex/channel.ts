import { existsSync } from 'node:fs';
import type { Delivery } from '../../core/harness/harness';
import { memoryOf } from '../../core/harness/hooks/memory';
import { typeInto } from '../../core/harness/typing';
import { noteHandled, queuedMessages } from '../../core/record/inbox';
import { recordSafely, specOf } from '../../core/record/recording';
import { logError } from '../../data/os/debug-log';
import { linkStatOf, realPath } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { isPlainText, type Prompt } from '../../domain/prompt';
import { withServer } from './app-server';
import { socketLink } from './folders';
import { INPUT_BOX } from './input-box';
import { aloneText } from './offer';

export const NO_SERVER = 'This Codex runs without its app-server, so it takes only text from here.';

/** The next message as it will be typed. It may wait long for an empty box, and Codex is asked about it only once. */
let next: { id: string; text: Promise<string> } | undefined;

/** With an app-server, the process that runs it takes the messages. Without one they are typed. */
export async function deliver(delivery: Delivery): Promise<void> {
  const { agent, state } = delivery;
  const [first] = state.launch.ours && linkStatOf(socketLink(agent)) ? [] : queuedMessages(agent);
  if (!first) return;
  if (next?.id !== first.id) next = { id: first.id, text: aloneText(first, specOf(agent)) };
  const text = await next.text.catch((error) => {
    next = undefined;
    throw error;
  });
  const take = (): Prompt | undefined => {
    const prompt = queuedMessages(agent)[0]?.id === first.id ? delivery.take() : undefined;
    if (!prompt || isPlainText(prompt)) return prompt?.text === first.text ? { ...prompt, text } : prompt;
    recordSafely(agent, (recording) => noteHandled(recording, NO_SERVER));
    return undefined;
  };
  await typeInto(INPUT_BOX, { ...delivery, take });
}

export function interruption(agent: AgentPaths, state: AgentState): (() => Promise<void>) | undefined {
  const link = socketLink(agent);
  const { session: threadId, run: turnId } = memoryOf(state);
  if (!turnId || !existsSync(link)) return undefined;
  return () =>
    withServer(realPath(link), async (call) => {
      await call('turn/interrupt', { threadId, turnId });
      // The command that it was waiting for would run on.
      await call('thread/backgroundTerminals/clean', { threadId });
      // The caller sees whether it has come to rest. It may have finished by itself meanwhile.
    }).catch((error) => logError('interrupting Codex', error));
}
