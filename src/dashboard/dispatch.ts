import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import * as v from 'valibot';
import { logError } from '../data/os/debug-log';
import { bundlePath } from '../data/store/paths';
import type { Workspace } from '../data/store/workspace';
import { parseJson } from '../domain/events';
import type { Dispatch } from '../domain/feed';
import type { Plan } from '../domain/plan';
import { type Problem, problemOf } from '../domain/refusal';
import type { PlanReply, Reply, Request } from '../domain/request';
import type { AtTerminal } from '../domain/terminal-command';
import { type Job, JobLineSchema } from './job';
import { noteEnd } from './job-end';

/** Finds the workspace that a request is for and the folder to run it in, or says why there is none. */
export type Route = (request: Request) => { workspace: Workspace; cwd: string; input?: Request['input'] } | Problem;

/** Actions block, so each runs in a process of its own. That process outlives a dashboard that quits. */
export class ChildDispatch implements Dispatch {
  private readonly route: Route;
  private readonly running = new Map<ChildProcess, Promise<unknown>>();
  private isReleased = false;

  constructor(route: Route) {
    this.route = route;
  }

  plan(request: Request, atTerminal: AtTerminal): Promise<PlanReply> {
    return this.run<PlanReply>(request, { step: 'plan' }, atTerminal);
  }

  apply(
    request: Request,
    approved: Plan | undefined,
    progress: (text: string) => void,
    atTerminal: AtTerminal,
    uses: readonly string[],
  ): Promise<Reply> {
    return this.run<Reply>(request, { step: 'apply', approved, uses }, atTerminal, progress);
  }

  async settled(): Promise<void> {
    for (const child of this.running.keys()) child.stdin?.end();
    await Promise.all(this.running.values());
  }

  /** Lets this process end while its actions go on. */
  release(): void {
    this.isReleased = true;
    for (const child of this.running.keys()) {
      child.stdin?.end();
      child.stdout?.destroy();
      child.unref();
    }
  }

  private run<End>(
    request: Request,
    step: Pick<Job, 'step' | 'approved' | 'uses'>,
    atTerminal: AtTerminal,
    progress?: (text: string) => void,
  ): Promise<End | { problem: Problem }> {
    const routed = this.route(request);
    if ('code' in routed) return Promise.resolve({ problem: routed });
    const job: Job = { ...request, ...routed, ...step };
    const child = spawn(process.execPath, [bundlePath('dispatch.js')], {
      cwd: routed.cwd,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    const reply = new Promise<End | { problem: Problem }>((resolve) => {
      let hasEnded = false;
      const endFor = (problem: Problem): void => {
        if (!hasEnded && !this.isReleased) noteEnd(job, { problem });
        hasEnded = true;
        resolve({ problem });
      };
      child.on('error', (error) => endFor(problemOf(error)));
      child.on('close', (code, signal) => {
        const message = `${job.action} ended without a result (${signal ?? `exit status ${code}`}).`;
        endFor({ code: 'failed', message, hint: 'Look at what it left, then try again.' });
      });
      createInterface({ input: child.stdout }).on('line', (line) => {
        const { success, output } = v.safeParse(JobLineSchema, parseJson(line));
        if (!success) return;
        if ('command' in output)
          void atTerminal(output.command).then((end) => child.stdin.write(`${JSON.stringify(end)}\n`));
        else if ('progress' in output) progress?.(output.progress);
        else {
          hasEnded = true;
          resolve(output as End);
        }
      });
    });
    child.on('close', () => this.running.delete(child));
    // A child that died before it read the job is reported when it closes.
    child.stdin.on('error', (error) => logError('handing over an action', error)).write(`${JSON.stringify(job)}\n`);
    this.running.set(child, reply);
    return reply;
  }
}
