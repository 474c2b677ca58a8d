import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import type { Memory } from '../../core/harness/hooks/memory';
import { readAs } from '../../core/harness/parsing';
import { orElse } from '../../data/os/files';

export function subagentsFolder({ transcript }: Readonly<Memory>): string | undefined {
  return transcript && join(transcript.replace(/\.jsonl$/, ''), 'subagents');
}

/** Those of a workflow lie in a folder for each of its runs. */
export function subagentTranscripts(memory: Readonly<Memory>): string[] {
  const folder = subagentsFolder(memory);
  if (!folder) return [];
  const paths = orElse(() => readdirSync(folder, { recursive: true, encoding: 'utf8' }), []);
  return paths.filter((path) => /^agent-.*\.jsonl$/.test(basename(path))).map((path) => join(folder, path));
}

export function subagentTranscript(memory: Readonly<Memory>, id: string): string | undefined {
  const isIts = (file: string): boolean => basename(file) === `agent-${id}.jsonl`;
  return Object.keys(memory.read).find(isIts) ?? subagentTranscripts(memory).find(isIts);
}

const ForegroundSchema = v.object({ requestShape: v.literal('foreground'), spawnDepth: v.literal(1) });

/** Whether the agent itself has started this subagent, and stands still until it is done. */
export function isInForeground(memory: Readonly<Memory>, id: string): boolean {
  const folder = subagentsFolder(memory);
  return !!folder && readAs(ForegroundSchema, join(folder, `agent-${id}.meta.json`)) !== undefined;
}
