import * as v from 'valibot';
import { freshReader, manifestIfReadable } from '../core/fleet/agent-reader';
import { waitUntil } from '../data/os/waiting';
import { findAgent } from '../data/store/workspace';
import type { AgentView } from '../domain/agent-view';
import { Refusal } from '../domain/refusal';
import { isBusy } from '../domain/status';
import { listSome } from '../domain/text';
import { defineAction } from './action';
import { seconds } from './inputs';
import { publicView, statusText } from './status';

/** An agent that reached its limit is stopped a moment before its process is gone. */
function isEnding({ status, pid, since }: AgentView): boolean {
  return status === 'stopped' && pid !== null && Date.now() - since < 10_000;
}

export const wait = defineAction({
  usage: 'wait <agents...>',
  summary: 'Return when none of the agents is pending or running',
  examples: ['wait auth billing --timeout 600'],
  options: { '--timeout <seconds>': 'give up after this long, with exit status 1' },
  effect: 'reads',
  input: v.object({ agents: v.array(v.string()), timeout: v.optional(seconds) }),
  async apply({ agents: names, timeout = Number.POSITIVE_INFINITY }, { root, progress }) {
    const readers = names.map((name) => freshReader(findAgent(root, name)));
    const manifest = manifestIfReadable(root);
    let agents: AgentView[] = [];
    let busy: string[] = [];
    const isOver = (): boolean => {
      agents = readers.map((reader) => {
        findAgent(root, reader.agent.name);
        reader.refresh();
        return reader.view(manifest);
      });
      busy = agents.filter((agent) => isBusy(agent.status) || isEnding(agent)).map(({ name }) => name);
      progress(`Waiting for ${listSome(busy)}`);
      return busy.length === 0;
    };
    if (!(await waitUntil(isOver, timeout * 1000, 100))) {
      throw new Refusal('timeout', `Still at work after ${timeout} s: ${listSome(busy)}.`, 'Wait longer, or stop it.');
    }
    return { message: statusText({ workspace: root, agents, warnings: [] }), data: { agents: agents.map(publicView) } };
  },
});
