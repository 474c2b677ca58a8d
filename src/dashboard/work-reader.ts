import { type ChildProcess, fork } from 'node:child_process';
import { logError } from '../data/os/debug-log';
import { bundlePath } from '../data/store/paths';
import type { WorkAnswer, WorkJob } from './work-jobs';

const IDLE_MS = 60_000;

/** A process that runs git for the dashboard, so that no key waits for it. It is there only while it is needed. */
export class WorkReader {
  private child: ChildProcess | undefined;
  private idling: NodeJS.Timeout | undefined;
  private answer: ((answer: WorkAnswer) => void) | undefined;

  /** One job at a time. */
  run(job: WorkJob): Promise<WorkAnswer> {
    clearTimeout(this.idling);
    this.child ??= this.start();
    this.child.send(job);
    return new Promise<WorkAnswer>((resolve) => {
      this.answer = resolve;
    }).finally(() => {
      this.idling = setTimeout(() => this.close(), IDLE_MS).unref();
    });
  }

  close(): void {
    if (this.child?.connected) this.child.disconnect();
    this.child = undefined;
  }

  private start(): ChildProcess {
    const child = fork(bundlePath('work-reader.js'), { detached: true, stdio: 'ignore', serialization: 'advanced' });
    const lost = (): void => {
      if (this.child !== child) return;
      this.child = undefined;
      this.answer?.({ problem: 'The process that reads the work ended. MISSION_CONTROL_LOG may say why.' });
    };
    child.on('message', (answer: WorkAnswer) => this.answer?.(answer)).on('exit', lost);
    child.on('error', (error) => {
      logError('running the work reader', error);
      lost();
    });
    child.unref();
    return child;
  }
}
