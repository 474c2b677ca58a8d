import { basename, join } from 'node:path';
import { listFolder, remove } from '../../data/os/files';
import { readTimeline } from '../../data/store/audit-tail';
import { readNotes } from '../../data/store/notes';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { readInbox } from './inbox';

/** Deletes our copies of images that no recorded turn, no message and no draft has. It needs the agent's lock. */
export function removeSpentImages(agent: AgentPaths, { inbox, recording, turn }: AgentState): void {
  const folder = agent.file('images');
  const names = listFolder(folder);
  // The log does not name those of a prompt that is under way with no recording.
  if (!names.length || (!recording && turn.stage !== 'rest')) return;
  const { messages, dropped = [] } = readInbox(agent);
  const prompts = [...readTimeline(agent.audit).turns, ...messages, ...dropped, inbox.prompt];
  const paths = [
    ...prompts.flatMap((prompt) => prompt?.images ?? []).map(({ path }) => path),
    ...readNotes(agent.root).flatMap(({ note }) => (note.kind === 'draft' && note.extras?.images) || []),
  ];
  const needed = new Set(paths.map((path) => basename(path)));
  for (const name of names) if (!needed.has(name)) remove(join(folder, name));
}
