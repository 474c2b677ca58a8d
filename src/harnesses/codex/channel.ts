import { existsSync } from 'node:fs';
import type { Delivery } from '../../core/harness/harness';
import { memoryOf } from '../../core/harness/hooks/memory';
import { typeInto } from '../../core/harness/typing';
import { logError } from '../../data/os/debug-log';
import { realPath } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import type { Prompt } from '../../domain/prompt';
import { openThreads, RejectedCall, type ServerCall, withServer } from './app-server';
import { socketLink } from './folders';
import { INPUT_BOX } from './input-box';

/** A Codex that we launch in a pane has an app-server of its own, and takes messages through that. */

/** Gives false if the message must be typed. */
async function startTurn(call: ServerCall, take: Delivery['take']): Promise<boolean> {
  const [thread, ...others] = await openThreads(call);
  // After /clear or /resume the earlier one stays loaded for a while, and the server does not say which is on screen.
  if (others.length) return false;
  const text = thread && thread.status.type !== 'active' ? take()?.text : undefined;
  if (text !== undefined) await call('turn/start', { threadId: thread?.id, input: [{ type: 'text', text }] });
  return true;
}

export async function deliver(delivery: Delivery): Promise<void> {
  const link = socketLink(delivery.agent);
  let taken: Prompt | undefined;
  const take = (): Prompt | undefined => {
    taken ??= delivery.take();
    return taken;
  };
  try {
    if (existsSync(link) && (await withServer(realPath(link), (call) => startTurn(call, take)))) return;
  } catch (error) {
    logError("sending a message through Codex's app-server", error);
    // It may have arrived, and must not arrive twice.
    if (taken !== undefined && !(error instanceof RejectedCall)) return;
  }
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
