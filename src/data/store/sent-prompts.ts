import { existsSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import type { SentPrompt } from '../../domain/lookups';
import { orLog } from '../os/debug-log';
import { readIfKnown, readIfSound, writeDocument } from '../os/documents';
import { makeFolder } from '../os/files';
import { slugOf, stateFolder } from '../os/user-folders';
import { agentIdOf, namesInTrash } from './notes';
import { AgentPaths, fleetKillswitch } from './paths';
import { agentNames } from './workspace';

/** The prompts that were sent from the dashboard, newest first. Like the notes, they lie outside their workspace. */

const KeptSchema = v.object({
  text: v.string(),
  isCommand: v.boolean(),
  agent: v.optional(v.string()),
  agentId: v.optional(v.string()),
});
type Kept = v.InferOutput<typeof KeptSchema>;
const SentSchema = v.object({ version: v.literal(1), prompts: v.array(KeptSchema) });
const MOST_PROMPTS = 200;
const MOST_CHARACTERS = 500_000;

export function sentPromptsPath(root: string): string {
  return stateFolder('prompts', `${slugOf(root)}.json`);
}

export function readSentPrompts(root: string): Kept[] {
  return readIfKnown(sentPromptsPath(root), SentSchema)?.prompts ?? [];
}

function rewrite(root: string, edit: (prompts: Kept[]) => Kept[]): void {
  const path = sentPromptsPath(root);
  orLog('writing the history of prompts', () => {
    const document = { version: 1, prompts: edit(readIfSound(path, SentSchema)?.prompts ?? []) };
    makeFolder(dirname(path), 0o700);
    writeDocument(path, document);
  });
}

/** One that was sent before moves to the front. Nothing is kept of what is said while recording is off. */
export function keepSentPrompt(root: string, prompt: SentPrompt): void {
  const { text, agent } = prompt;
  const killswitch = agent ? new AgentPaths(root, agent).file('killswitch') : fleetKillswitch(root);
  if (text.length > MOST_CHARACTERS || existsSync(killswitch)) return;
  rewrite(root, (earlier) => {
    let characters = 0;
    const all = [{ ...prompt, agentId: agentIdOf(root, agent) }, ...earlier.filter((each) => each.text !== text)];
    return all.filter((each, at) => {
      characters += each.text.length;
      return at < MOST_PROMPTS && characters <= MOST_CHARACTERS;
    });
  });
}

/** A first prompt is kept before its agent is there. */
export function claimSentPrompt(root: string, text: string, agent: string): void {
  const isIt = (prompt: Kept): boolean => prompt.text.trim() === text.trim();
  const owner = { agent, agentId: agentIdOf(root, agent) };
  if (readSentPrompts(root).some(isIt))
    rewrite(root, (prompts) => prompts.map((prompt) => (isIt(prompt) ? { ...prompt, ...owner } : prompt)));
}

/** Deletes those of purged agents. */
export function tidySentPrompts(root: string): void {
  const owners = new Map(readSentPrompts(root).map(({ agentId, agent }) => [agentId, agent]));
  const away = [...owners].filter(([id, name]) => id && agentIdOf(root, name) !== id);
  const trash = away.length && existsSync(root) ? namesInTrash(root) : undefined;
  const removed = away.filter(([, name = '']) => trash?.includes(name) === false);
  if (!removed.length) return;
  // An agent comes back under another name if its own was taken.
  const present = agentNames(root).map((name) => agentIdOf(root, name));
  const purged = removed.map(([id]) => id).filter((id) => !present.includes(id));
  if (purged.length) rewrite(root, (prompts) => prompts.filter(({ agentId }) => !purged.includes(agentId)));
}

/** Their file is named after the workspace's path. A workspace that was copied keeps its own. */
export function moveSentPrompts(oldRoot: string, root: string): void {
  const [from, to] = [sentPromptsPath(oldRoot), sentPromptsPath(root)];
  if (!existsSync(oldRoot) && existsSync(from) && !existsSync(to)) renameSync(from, to);
}
