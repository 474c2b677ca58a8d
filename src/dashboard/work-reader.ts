import type { ChildProcess } from 'node:child_process';
import { startJob } from '../data/os/jobs';
import { connectToChild, hangUp, type Peer } from '../data/os/rpc';
import type { WorkAnswer, WorkCalls, WorkQuery } from './work-answers';

const IDLE_MS = 60_000;
const LOST = { problem: 'The process that reads the work ended. MISSION_CONTROL_LOG may say why.' };

/** A process that runs git for the dashboard, so that no key waits for it. It is there only while it is needed. */
export class WorkReader {
  private job: { child: ChildProcess; peer: Peer<WorkCalls> } | undefined;
  private idling: NodeJS.Timeout | undefined;

  /** One query at a time. One that `close` overtakes is never answered, so its caller asks no more. */
  async run(query: WorkQuery): Promise<WorkAnswer> {
    clearTimeout(this.idling);
    if (!this.job || this.job.peer.$closed) {
      const child = startJob('work-reader', []);
      child.unref();
      this.job = { child, peer: connectToChild(child) };
    }
    const answer = await this.job.peer.read(query).catch(() => LOST);
    if (!this.job) return new Promise(() => undefined);
    this.idling = setTimeout(() => this.close(), IDLE_MS).unref();
    return answer;
  }

  close(): void {
    if (this.job) hangUp(this.job.child);
    this.job = undefined;
  }
}
