import { existsSync } from 'node:fs';
import { orLog } from '../data/os/debug-log';
import { readNotes, removeNotes, writeNote } from '../data/store/notes';
import { AgentPaths } from '../data/store/paths';
import { claimSentPrompt } from '../data/store/sent-prompts';
import { failureText, hasUsedText, newNote } from '../domain/note';
import type { Reply } from '../domain/request';
import type { Errand } from './errand';

const MOST_CHARACTERS = 20_000;

function agentOf({ workspace, input }: Errand): string | undefined {
  const [name] = [input.agent ?? input.agents].flat();
  return typeof name === 'string' && existsSync(new AgentPaths(workspace.root, name).dir) ? name : undefined;
}

/**
 * Keeps an action's failure until the user has seen it, and drops the text that it has used. The action's own process
 * does this, since the dashboard may have been closed meanwhile.
 */
export function noteEnd(errand: Errand, reply: Reply): void {
  const { workspace, action, startedAt, uses = [] } = errand;
  const text = failureText(action, reply)?.slice(0, MOST_CHARACTERS);
  if (reply.problem?.code.startsWith('nothing')) return;
  orLog('noting the end of an action', () => {
    const agent = agentOf(errand);
    // A failure that came after this action was asked for is not one that it tried to mend.
    const outdated = readNotes(workspace.root).flatMap(({ note }) =>
      note.kind === 'failure' && note.action === action && note.agent === agent && note.at <= startedAt ? note.id : [],
    );
    if (text !== undefined) writeNote(workspace.root, { ...newNote(agent, Date.now()), kind: 'failure', action, text });
    removeNotes(workspace.root, [...outdated, ...(hasUsedText(action, reply) ? uses : [])]);
    const [{ prompt }, made] = [errand.input, reply.outcome?.data?.name ?? reply.outcome?.data?.agent];
    if (typeof prompt === 'string' && typeof made === 'string') claimSentPrompt(workspace.root, prompt, made);
  });
}
