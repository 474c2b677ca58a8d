import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { memoryOf } from '../../core/harness/hooks/memory';
import { makeFolder, orElse, readText, remove, statOf, writePrivate } from '../../data/os/files';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { commandIn, type Prompt } from '../../domain/prompt';
import { DRAFT, ENTER, HELD_UP, type Order, PASTED, REQUESTS } from './mod/protocol';

/** Our end of the requests to the mod in a pane. They are files, since a mod can listen on nothing. */

const ANSWER_MS = 10_000;

export function requestFolder(agent: AgentPaths): string {
  return makeFolder(join(agent.home, 'claude-requests'), 0o700);
}

function pathOf(agent: AgentPaths, name: string): string {
  return join(agent.home, 'claude-requests', name);
}

function request(agent: AgentPaths, name: string, content = ''): void {
  writePrivate(join(requestFolder(agent), name), content);
}

/** Our mod has spoken from its running process. */
export function hasMod(state: AgentState): boolean {
  return !!state.process?.claimed && !!memoryOf(state).hasMod;
}

export function order(agent: AgentPaths, { text, isCommand, images = [] }: Prompt): void {
  const command = isCommand ? commandIn(text) : undefined;
  request(
    agent,
    REQUESTS.prompt,
    JSON.stringify({ text, command, images: images.map(({ path }) => path) } satisfies Order),
  );
}

/** When the prompt that no mod has taken yet was ordered, or last put off by the mod. */
export function orderedAt(agent: AgentPaths): number | undefined {
  const at = statOf(pathOf(agent, REQUESTS.prompt))?.mtimeMs;
  return at && Math.max(at, statOf(pathOf(agent, HELD_UP))?.mtimeMs ?? 0);
}

function claim(agent: AgentPaths, name: string): boolean {
  return orElse(() => unlinkSync(pathOf(agent, name)) === undefined, false);
}

/** Gives false if the mod was quicker. */
export function withdrawOrder(agent: AgentPaths): boolean {
  return claim(agent, REQUESTS.prompt);
}

/** Whether the mod asks for Enter, and it is now ours to press. */
export function takeEnter(agent: AgentPaths, canPress: () => boolean): boolean {
  return !!statOf(pathOf(agent, ENTER)) && canPress() && claim(agent, ENTER);
}

export function dropRequests(agent: AgentPaths): void {
  for (const name of [...Object.values(REQUESTS), ENTER, HELD_UP]) remove(pathOf(agent, name));
}

export function requestInterrupt(agent: AgentPaths): void {
  request(agent, REQUESTS.interrupt);
}

/** Has the mod save the user's draft for the next process. What was pasted into a draft cannot be saved. */
export async function saveDraft(agent: AgentPaths): Promise<boolean> {
  const path = pathOf(agent, DRAFT);
  request(agent, REQUESTS.saveDraft);
  if (!(await waitUntil(() => !statOf(pathOf(agent, REQUESTS.saveDraft)), ANSWER_MS))) return false;
  if (!PASTED.test(readText(path) ?? '')) return true;
  remove(path);
  return false;
}
