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
function filesOf(memory: Readonly<Memory>): string[] {
  const folder = subagentsFolder(memory);
  if (!folder) return [];
  return orElse(() => readdirSync(folder, { recursive: true, encoding: 'utf8' }), []).map((path) => join(folder, path));
}

export function subagentTranscripts(memory: Readonly<Memory>): string[] {
  return filesOf(memory).filter((path) => /^agent-.*\.jsonl$/.test(basename(path)));
}

export function subagentTranscript(memory: Readonly<Memory>, id: string): string | undefined {
  const isIts = (file: string): boolean => basename(file) === `agent-${id}.jsonl`;
  return Object.keys(memory.read).find(isIts) ?? filesOf(memory).find(isIts);
}

const ForegroundSchema = v.object({ requestShape: v.literal('foreground'), spawnDepth: v.literal(1) });

/** Whether the agent itself, or a workflow of its own, has started this subagent and waits for it. */
export function isInForeground(memory: Readonly<Memory>, id: string): boolean {
  const file = filesOf(memory).find((path) => basename(path) === `agent-${id}.meta.json`);
  return !!file && readAs(ForegroundSchema, file) !== undefined;
}
