import { existsSync } from 'node:fs';
import { logSize } from '../core/fleet/state';
import { unseenMessages } from '../core/record/inbox';
import { orLog } from '../data/os/debug-log';
import { forEachEvent } from '../data/store/audit-tail';
import { writeNote } from '../data/store/notes';
import { AgentPaths } from '../data/store/paths';
import { allAgents } from '../data/store/workspace';
import { messageDraft } from '../domain/note';
import type { Errand } from './errand';

/** What the user had queued, and an action of the dashboard drops, becomes the draft of the next message. */

function agentsOf({ workspace: { root }, input }: Errand): AgentPaths[] {
  if (typeof input.agent === 'string') return [new AgentPaths(root, input.agent)];
  return input.all ? allAgents(root) : [];
}

/** The inbox forgets what it dropped at the next message, which `retry` sends at once. So the log is asked how many. */
function watch(root: string, agent: AgentPaths): () => void {
  const [start, waiting] = [logSize(agent.audit), unseenMessages(agent)];
  return () => {
    if (!waiting.length || !existsSync(agent.dir)) return;
    let count = 0;
    forEachEvent(agent.audit, start, logSize(agent.audit), (event) => {
      if (event.event === 'messages_dropped') count += event.count ?? 0;
    });
    // The oldest may have been delivered meanwhile.
    const texts = (count ? waiting.slice(-count) : []).flatMap(({ text, cause }) => (cause ? [] : text));
    if (texts.length) writeNote(root, messageDraft(agent.name, texts.join('\n\n'), Date.now()));
  };
}

function safely<T>(work: () => T): T | undefined {
  return orLog('keeping dropped messages', work);
}

export async function keepingDropped<T>(errand: Errand, act: () => Promise<T>): Promise<T> {
  const watches = safely(() => agentsOf(errand))?.flatMap(
    (agent) => safely(() => watch(errand.workspace.root, agent)) ?? [],
  );
  try {
    return await act();
  } finally {
    watches?.forEach(safely);
  }
}
