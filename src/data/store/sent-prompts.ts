import { existsSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import type { SentPrompt } from '../../domain/lookups';
import { orLog } from '../os/debug-log';
import { readIfKnown, readIfSound, writeDocument } from '../os/documents';
import { makeFolder } from '../os/files';
import { slugOf, stateFolder } from '../os/user-folders';

/** The prompts that were sent from the dashboard, newest first. Like the notes, they lie outside their workspace. */

const SentSchema = v.object({
  version: v.literal(1),
  prompts: v.array(v.object({ text: v.string(), isCommand: v.boolean() })),
});
const MOST_PROMPTS = 200;
const MOST_CHARACTERS = 500_000;

export function sentPromptsPath(root: string): string {
  return stateFolder('prompts', `${slugOf(root)}.json`);
}

export function readSentPrompts(root: string): SentPrompt[] {
  return readIfKnown(sentPromptsPath(root), SentSchema)?.prompts ?? [];
}

/** One that was sent before moves to the front. */
export function keepSentPrompt(root: string, prompt: SentPrompt): void {
  if (prompt.text.length > MOST_CHARACTERS) return;
  const path = sentPromptsPath(root);
  orLog('keeping a sent prompt', () => {
    const earlier = readIfSound(path, SentSchema)?.prompts.filter(({ text }) => text !== prompt.text) ?? [];
    let characters = 0;
    const prompts = [prompt, ...earlier].filter(({ text }, at) => {
      characters += text.length;
      return at < MOST_PROMPTS && characters <= MOST_CHARACTERS;
    });
    const document = { version: 1, prompts };
    makeFolder(dirname(path), 0o700);
    writeDocument(path, document);
  });
}

/** Their file is named after the workspace's path. A workspace that was copied keeps its own. */
export function moveSentPrompts(oldRoot: string, root: string): void {
  const [from, to] = [sentPromptsPath(oldRoot), sentPromptsPath(root)];
  if (!existsSync(oldRoot) && existsSync(from) && !existsSync(to)) renameSync(from, to);
}
