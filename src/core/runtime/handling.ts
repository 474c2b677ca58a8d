import { waitUntil } from '../../data/os/waiting';
import { forEachEvent } from '../../data/store/audit-tail';
import type { AgentPaths } from '../../data/store/paths';
import { failureOf } from '../../domain/events';
import { Refusal } from '../../domain/refusal';
import { freshReader } from '../fleet/agent-reader';
import { logSize } from '../fleet/state';

const HANDLE_MS = 5000;

/**
 * Call this before a command or a change of mode or model is sent to an agent at rest. The function that it gives waits
 * a moment, and says whether the harness has done it. It throws if the harness could not.
 */
export function watchHandling(agent: AgentPaths): () => Promise<boolean> {
  const start = logSize(agent.audit);
  return async () => {
    const reader = freshReader(agent);
    const isOver = (): boolean => {
      reader.refresh();
      return reader.view(undefined).status !== 'pending';
    };
    await waitUntil(isOver, HANDLE_MS, 50);
    const failures: (string | null)[] = [];
    forEachEvent(agent.audit, start, logSize(agent.audit), (event) => {
      if (event.event === 'handled') failures.push(failureOf(event));
    });
    const [failure] = failures;
    if (!failure) return failures.length > 0;
    throw new Refusal('not_taken', `${agent.name} could not do that: ${failure}`, 'It is otherwise as it was.');
  };
}
