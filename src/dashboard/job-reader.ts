import type { ChildProcess } from 'node:child_process';
import { startJob } from '../data/os/jobs';
import { connectToChild, hangUp, type Peer } from '../data/os/rpc';

const IDLE_MS = 60_000;

type ReaderKind = 'work-reader' | 'prompt-reader';

/** A process that does slow reading for the dashboard, so that no key waits for it. It is there only while it is needed. */
export class JobReader<Query, Answer extends { problem?: string }> {
  private readonly kind: ReaderKind;
  private job: { child: ChildProcess; peer: Peer<{ read(query: unknown): unknown }> } | undefined;
  private idling: NodeJS.Timeout | undefined;
  private unanswered = 0;

  constructor(kind: ReaderKind) {
    this.kind = kind;
  }

  /** A query that `close` overtakes is never answered, so its caller asks no more. */
  async run(query: Query): Promise<Answer> {
    clearTimeout(this.idling);
    if (!this.job || this.job.peer.$closed) {
      const child = startJob(this.kind, []);
      child.unref();
      this.job = { child, peer: connectToChild(child) };
    }
    this.unanswered++;
    const lost = { problem: `Our ${this.kind} process ended. MISSION_CONTROL_LOG may say why.` };
    const answer = await this.job.peer.read(query).catch(() => lost);
    this.unanswered--;
    if (!this.job) return new Promise(() => undefined);
    if (!this.unanswered) this.idling = setTimeout(() => this.close(), IDLE_MS).unref();
    return answer as Answer;
  }

  close(): void {
    if (this.job) hangUp(this.job.child);
    this.job = undefined;
  }
}
