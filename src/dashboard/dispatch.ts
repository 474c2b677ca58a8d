import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startJob } from '../data/os/jobs';
import { refOf } from '../data/os/processes';
import { connectToChild, hangUp } from '../data/os/rpc';
import type { Workspace } from '../data/store/workspace';
import type { Dispatch } from '../domain/feed';
import type { Plan } from '../domain/plan';
import type { ProcessRef } from '../domain/process';
import { type Problem, problemOf } from '../domain/refusal';
import type { PlanReply, Reply, Request } from '../domain/request';
import type { AtTerminal } from '../domain/terminal-command';
import type { DashboardCalls, Errand, ErrandCalls } from './errand';
import { noteEnd } from './errand-end';

/** Finds the workspace that a request is for and the folder to run it in, or says why there is none. */
export type Route = (request: Pick<Request, 'workspace'>) => { workspace: Workspace; cwd?: string } | Problem;

/** Actions block, so each runs in a process of its own. That process outlives a dashboard that quits. */
export class ChildDispatch implements Dispatch {
  private readonly route: Route;
  private readonly running = new Map<ChildProcess, Promise<unknown>>();
  private readonly senders = new Map<string, ProcessRef>();
  private isReleased = false;

  constructor(route: Route) {
    this.route = route;
  }

  plan(request: Request, atTerminal: AtTerminal): Promise<PlanReply> {
    return this.run(request, { atTerminal, progress: () => undefined }, (job, errand) => job.plan(errand));
  }

  apply(
    request: Request,
    approved: Plan | undefined,
    progress: (text: string) => void,
    atTerminal: AtTerminal,
    uses: readonly string[],
  ): Promise<Reply> {
    return this.run(request, { atTerminal, progress }, (job, errand) => job.apply({ ...errand, approved, uses }));
  }

  async settled(): Promise<void> {
    for (const child of this.running.keys()) child.stdin?.end();
    await Promise.all(this.running.values());
  }

  /** Lets this process end while its actions go on. */
  release(): void {
    this.isReleased = true;
    for (const child of this.running.keys()) {
      hangUp(child);
      child.unref();
    }
  }

  /** Messages arrive in the order in which they were typed, and a spawn comes after the set-up that was agreed to before it. */
  private lineUp({ action, input }: Request, { root }: Workspace, { pid }: ChildProcess): ProcessRef | undefined {
    if (action.startsWith('config ') && pid) this.senders.set(root, refOf(pid));
    if (action === 'spawn') return this.senders.get(root);
    if (action !== 'send' || !pid) return undefined;
    const key = join(root, input.agent);
    const before = this.senders.get(key);
    this.senders.set(key, refOf(pid));
    return before;
  }

  private async run<End>(
    request: Request,
    ours: DashboardCalls,
    call: (job: ErrandCalls, errand: Errand) => Promise<End>,
  ): Promise<End | { problem: Problem }> {
    const routed = this.route(request);
    if ('code' in routed) return { problem: routed };
    // A key is pressed by a person, also in a dashboard that was opened from an agent's shell.
    const child = startJob('dispatch', [], { cwd: routed.cwd, env: { ...process.env, PI_AGENT_NAME: undefined } });
    const after = this.lineUp(request, routed.workspace, child);
    const errand = { ...request, ...routed, startedAt: Date.now(), after } as Errand;
    const lost = once(child, 'close').then(([code, signal]): Problem => {
      const message = `${errand.action} ended without a result (${signal ?? `exit status ${code}`}).`;
      return { code: 'failed', message, hint: 'Look at what it left, then try again.' };
    }, problemOf);
    const reply = call(connectToChild<ErrandCalls>(child, ours), errand).catch(async () => {
      const problem = await lost;
      if (!this.isReleased) noteEnd(errand, { problem });
      return { problem };
    });
    this.running.set(child, reply);
    void lost.then(() => this.running.delete(child));
    return reply;
  }
}
