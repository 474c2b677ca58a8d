import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { ACTIONS_BY_NAME } from '../actions/list';
import { makeContext, type Prepared, prepare } from '../actions/perform';
import { logSize } from '../core/fleet/state';
import { unseenMessages } from '../core/record/inbox';
import { logError, orLog } from '../data/os/debug-log';
import { isAlive } from '../data/os/processes';
import { connectToParent } from '../data/os/rpc';
import { waitUntil } from '../data/os/waiting';
import { forEachEvent } from '../data/store/audit-tail';
import { writeNote } from '../data/store/notes';
import { AgentPaths } from '../data/store/paths';
import { allAgents } from '../data/store/workspace';
import { messageDraft } from '../domain/note';
import { errorCode, type Problem, problemOf, usageError } from '../domain/refusal';
import type { Reply } from '../domain/request';
import type { TerminalEnd } from '../domain/terminal-command';
import { type DashboardCalls, type Errand, type ErrandCalls, ErrandSchema } from './errand';
import { noteEnd } from './errand-end';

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
    const own = (count ? waiting.slice(-count) : []).filter(({ cause }) => !cause);
    const texts = own.filter(({ isCommand }) => !isCommand);
    // Joined to other text, a command would no longer be one.
    const drafts = [...own.filter(({ isCommand }) => isCommand).map((command) => [command]), texts];
    for (const prompts of drafts) if (prompts.length) writeNote(root, messageDraft(agent.name, prompts, Date.now()));
  };
}

function safely<T>(work: () => T): T | undefined {
  return orLog('keeping dropped messages', work);
}

/** What the user had queued, and an action of the dashboard drops, becomes the draft of the next message. */
async function keepingDropped<T>(errand: Errand, act: () => Promise<T>): Promise<T> {
  const watches = safely(() => agentsOf(errand))?.flatMap(
    (agent) => safely(() => watch(errand.workspace.root, agent)) ?? [],
  );
  try {
    return await act();
  } finally {
    watches?.forEach(safely);
  }
}

const MOST_CHARACTERS = 2_000_000;
const TURN_MS = 120_000;
const NO_TERMINAL: TerminalEnd = {
  status: null,
  stdout: '',
  stderr: 'The dashboard was closed, so there is no terminal to ask at.',
};

async function apply(errand: Errand, prepared: Prepared): Promise<Reply> {
  const { message, failed, data } = await keepingDropped(errand, () => prepared.apply(errand.approved));
  const rest = message.length > MOST_CHARACTERS ? `\n… \`mission-control ${errand.action}\` prints the rest.` : '';
  const reads = ACTIONS_BY_NAME.get(errand.action)?.effect === 'reads';
  const reply = {
    outcome: { message: message.slice(0, MOST_CHARACTERS) + rest, failed, data: reads ? undefined : data },
  };
  noteEnd(errand, reply);
  return reply;
}

/** The `dispatch` process. Its action goes on to the end, also if the dashboard quits. */
export function runErrand(): void {
  const dashboard = connectToParent<DashboardCalls>({
    plan: (errand) => perform(errand, async (_, prepared) => ({ plan: await prepared.plan() })),
    apply: (errand) => perform(errand, apply),
  } satisfies ErrandCalls);

  async function perform<End>(
    sent: Errand,
    step: (errand: Errand, prepared: Prepared) => Promise<End>,
  ): Promise<End | { problem: Problem }> {
    try {
      const errand = v.parse(ErrandSchema, sent);
      const action = ACTIONS_BY_NAME.get(errand.action);
      if (!action) throw usageError(`There is no action ${errand.action}.`, 'Quit the dashboard and open it again.');
      const context = makeContext(
        errand.workspace,
        (text) => void dashboard.progress.asEvent(text).catch(() => undefined),
        (command) => dashboard.atTerminal(command).catch(() => NO_TERMINAL),
      );
      await waitUntil(() => !isAlive(errand.after ?? null), TURN_MS);
      return await step(errand, prepare(action, errand.input, context)).catch((error) => {
        if (!errand.asText || errorCode(error) !== 'no_such_command') throw error;
        return step(errand, prepare(action, errand.asText, context));
      });
    } catch (error) {
      const problem = problemOf(error);
      if (problem.code !== 'usage') logError('running an action of the dashboard', error);
      noteEnd(sent, { problem });
      return { problem };
    } finally {
      process.stdin.destroy();
    }
  }
}
