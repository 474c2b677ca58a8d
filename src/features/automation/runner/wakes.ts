import { AgentReader, manifestIfReadable } from '../../../core/fleet/agent-reader';
import type { Harnesses } from '../../../core/harness/harness';
import { readInbox } from '../../../core/record/inbox';
import { deliver } from '../../../core/runtime/send';
import { logError } from '../../../data/os/debug-log';
import { statOf } from '../../../data/os/files';
import { AgentPaths } from '../../../data/store/paths';
import type { AgentView } from '../../../domain/agent-view';
import type { Wake } from '../../../domain/automation/items';
import { problemOf } from '../../../domain/refusal';
import type { Status } from '../../../domain/status';
import type { Event } from '../events';
import type { State } from '../state';

const AT_REST: readonly Status[] = ['idle', 'done', 'error', 'crashed'];
/** Refusals that a retry would only repeat. */
const FINAL_REFUSALS = ['limit_reached', 'external_agent', 'unknown_agent'];
const RETRY_MS = 5000;

function isFree({ status, queued, pauseAsked, awaitsUser }: AgentView): boolean {
  return AT_REST.includes(status) && !queued && !pauseAsked && !awaitsUser;
}

/** Takes wakes to agents. */
export class Waker {
  private readonly root: string;
  private readonly harnesses: Harnesses;
  private readonly readers = new Map<string, AgentReader>();
  private readonly retryAt = new Map<string, number>();

  constructor(root: string, harnesses: Harnesses) {
    this.root = root;
    this.harnesses = harnesses;
  }

  /** What is to happen to the waiting wakes, by the present status of their agents. */
  survey({ wakes }: State): Event[] {
    const waiting = wakes.items.filter(({ status }) => status === 'waiting');
    return [...new Set(waiting.map(({ agent }) => agent))].flatMap((agent): Event[] => {
      const drop = (note: string): Event[] => [
        { type: 'drop_wakes', ids: waiting.filter((wake) => wake.agent === agent).map(({ id }) => id), note },
      ];
      const view = this.view(agent);
      if (!view) return drop('there is no such agent');
      if (view.awaitsUser && !view.pauseAsked)
        return drop('the agent was stopped or rolled back, and waits for its user');
      return isFree(view) && Date.now() >= (this.retryAt.get(agent) ?? 0) ? [{ type: 'agent_free', agent }] : [];
    });
  }

  /** The inbox remembers the wake's id, so sending it again after a kill queues nothing. */
  send({ id, agent: name, text, cause }: Wake, epoch: string): Event {
    const agent = new AgentPaths(this.root, name);
    const message = { text, cause, id: `${epoch}:${id}` };
    try {
      const { seen, messages } = readInbox(agent);
      if (seen.includes(message.id)) {
        if (messages.some((queued) => queued.id === message.id)) deliver(agent, this.harnesses, message);
      } else {
        const view = this.view(name);
        if (!view || !isFree(view) || messages.length) return { type: 'wake_settled', id, status: 'waiting' };
        deliver(agent, this.harnesses, message);
      }
      return { type: 'wake_settled', id, status: 'delivered' };
    } catch (error) {
      logError('sending a wake', error);
      const { code, message: note } = problemOf(error);
      if (FINAL_REFUSALS.includes(code)) return { type: 'wake_settled', id, status: 'dropped', note };
      this.retryAt.set(name, Date.now() + RETRY_MS);
      return { type: 'wake_settled', id, status: 'waiting', note };
    }
  }

  private view(name: string): AgentView | undefined {
    const reader = this.readers.get(name) ?? new AgentReader(new AgentPaths(this.root, name));
    if (!statOf(reader.agent.dir)) return undefined;
    this.readers.set(name, reader);
    reader.refresh();
    return reader.view(manifestIfReadable(this.root));
  }
}
