import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Conversation } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { appendLines, makeFolder, readRange, sizeOf, statOf, writePrivate } from '../os/files';
import { readFileLines, textLines } from '../os/lines';
import { slugOf } from '../os/user-folders';
import type { AgentPaths } from './paths';

function copyOf(agent: AgentPaths, file: string): string {
  return join(agent.file('conversations'), `${slugOf(file, 'transcript')}.jsonl`);
}

/** Brings our copy of a transcript up to date, since harnesses delete old ones. Returns its length. */
export function keepTranscript(agent: AgentPaths, file: string): number {
  const size = sizeOf(file);
  const copy = copyOf(agent, file);
  const kept = sizeOf(copy);
  if (size > kept && !file.startsWith(agent.home)) {
    makeFolder(agent.file('conversations'));
    appendFileSync(copy, readRange(file, kept, size), { mode: 0o600 });
  }
  return size || kept;
}

function earlierOf(agent: AgentPaths, file: string): string {
  return `${copyOf(agent, file)}.earlier`;
}

/** Keeps, once, the lines that a transcript goes on from and only points to. */
export function keepEarlier(agent: AgentPaths, file: string, read: () => string[]): void {
  if (statOf(earlierOf(agent, file))) return;
  makeFolder(agent.file('conversations'));
  writePrivate(earlierOf(agent, file), `${read().join('\n')}\n`);
}

/** Adds to our copy of a conversation that its harness keeps in no file. Returns the place after these lines. */
export function extendTranscript(agent: AgentPaths, name: string, lines: readonly object[]): Conversation {
  const copy = copyOf(agent, name);
  makeFolder(agent.file('conversations'));
  const texts = lines.map((line) => JSON.stringify(line));
  if (texts.length) appendLines(copy, texts);
  return { file: name, bytes: sizeOf(copy) };
}

export function readLines(file: string, start = 0, end = sizeOf(file)): { lines: string[]; offset: number } {
  const lines: string[] = [];
  const collect = (bytes: Buffer): void => {
    for (const line of textLines(bytes)) lines.push(line);
  };
  const overlong = (): number => lines.push('"a line over the limit"');
  return { lines, offset: readFileLines(file, start, end, { lines: collect, overlong }) };
}

/** The harness's own file, or our copy where that is gone or was cut. */
export function transcriptSource(agent: AgentPaths, { file, bytes = 0 }: Conversation): string {
  return (statOf(file)?.size ?? -1) >= bytes ? file : copyOf(agent, file);
}

/** The transcript's lines: all of them for a place with a mark, else those up to its length. Earlier ones come first. */
export function readTranscript(agent: AgentPaths, { file, bytes, mark }: Conversation): string[] {
  const source = transcriptSource(agent, { file, bytes });
  const size = sizeOf(source);
  if (size < (bytes ?? 0)) throw new Refusal('no_conversation', `its transcript ${file} is gone or was cut`, '');
  const { lines } = readLines(source, 0, mark === undefined ? (bytes ?? size) : size);
  return readLines(earlierOf(agent, file)).lines.concat(lines);
}

/** Saves a cut conversation, for the agent's next launch to go on from. */
export function saveCut(agent: AgentPaths, lines: readonly string[], from: Conversation): Conversation {
  const file = join(makeFolder(agent.file('conversations')), `cut-${Date.now()}-${process.pid}.jsonl`);
  writePrivate(file, lines.map((line) => `${line}\n`).join(''), true);
  return { file, origin: from.origin ?? from.file };
}
