import { join } from 'node:path';
import { appendLines, makeFolder, sizeOf } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import { readLines } from '../../data/store/transcripts';
import type { Conversation } from '../../domain/checkpoint';
import type { TranscriptItem } from '../../domain/message';
import { oneLine, plural } from '../../domain/text';
import { DEMO_TRANSCRIPT, notesIn } from './transcript';

const TOKENS = { atStart: 3000, perEntry: 1300 };
const ALLOWED = 'Always allowed: ';

/** A demo agent's conversation. All that it remembers is in its transcript, so a rollback takes that back too. */
export class Memory {
  readonly file: string;

  constructor(agent: AgentPaths) {
    this.file = join(makeFolder(agent.file('conversations')), `demo-${Date.now()}.jsonl`);
  }

  get place(): Conversation {
    return { file: this.file, bytes: sizeOf(this.file) };
  }

  get tokens(): number {
    return TOKENS.atStart + TOKENS.perEntry * this.held().length;
  }

  add(entry: TranscriptItem): void {
    appendLines(this.file, [JSON.stringify({ ...entry, at: Date.now() })]);
  }

  /** Its prompts since the last summary, and that summary. */
  recall(): string[] {
    const said = this.held().filter(({ role }) => role === 'user' || role === 'summary');
    return said.map(({ text }) => oneLine(text, 200));
  }

  compact(toKeep: string): void {
    const text = [`A summary of ${plural(this.recall().length, 'prompt')}`, toKeep].filter(Boolean).join(': ');
    this.add({ role: 'summary', text });
  }

  allow(rule: string): void {
    this.add({ role: 'note', text: ALLOWED + rule });
  }

  allows(rule: string): boolean {
    return notesIn(this.lines()).includes(ALLOWED + rule);
  }

  private lines(): string[] {
    return sizeOf(this.file) ? readLines(this.file).lines : [];
  }

  /** What a model would still be sent. */
  private held(): TranscriptItem[] {
    const entries = DEMO_TRANSCRIPT.read(this.lines());
    const summary = entries.findLastIndex(({ role }) => role === 'summary');
    return entries.slice(Math.max(0, summary));
  }
}
