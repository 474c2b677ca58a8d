import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { readFleet } from '../core/fleet/fleet-reader';
import { launchableHarness } from '../core/harness/lookup';
import { specOf, withRecording } from '../core/record/recording';
import { resumeCutOff, resumePaused, resumeWaiting } from '../core/runtime/resume';
import { deliver } from '../core/runtime/send';
import { startLimitWatcher } from '../core/runtime/usage-limit';
import { AgentPaths } from '../data/store/paths';
import { findAgent, knownWorkspaces, workspaceIfAny } from '../data/store/workspace';
import { type AgentView, wasCutOff } from '../domain/agent-view';
import { problemOf, problemText, Refusal, usageError } from '../domain/refusal';
import { formatDuration, linesToSay, listSome } from '../domain/text';
import { AFTER_LIMIT, resetTime, UNKNOWN_RESET_MS } from '../domain/usage-limit';
import { automationFolder } from '../features/automation/paths';
import { hasBackgroundWork } from '../features/automation/runner/driver';
import { ensureRunner, livingRunner } from '../features/automation/runner/presence';
import { Store } from '../features/automation/store';
import { isDriven } from '../features/stories/drivers';
import { liveIds } from '../features/stories/store';
import { type Context, defineAction, type Result } from './action';
import { agentOrAll, command, flag, requireAgentOrAll } from './inputs';

/** Outside any workspace, `--all` means all of the user's. */
function rootsOf(context: Context, everywhere: boolean): string[] {
  const here = workspaceIfAny(() => context.workspace);
  return here && !everywhere ? [here.root] : knownWorkspaces(here);
}

function isPastReset({ limit }: AgentView): boolean {
  return !limit || (limit.resetsAt !== null && limit.resetsAt <= Date.now());
}

/** Starts a workspace's runner if work waits for one. Gives the runs of stories that go on with it, or else undefined. */
function resumeRunner(root: string): string[] | undefined {
  if (!existsSync(automationFolder(root)) || livingRunner(root)) return undefined;
  const runs = liveIds(root).filter((id) => !isDriven(root, id));
  if (!runs.length && !hasBackgroundWork(new Store(root).read(), Date.now())) return undefined;
  if (ensureRunner(root)) return runs;
  const hint = `Run \`${command('runner', '--workspace', root)}\` in your own shell.`;
  throw new Refusal('runner_failed', 'It did not start.', hint);
}

function resumeAll(roots: readonly string[], { harnesses }: Context): Result {
  const resumed: string[] = [];
  const waiting: string[] = [];
  const failures: string[] = [];
  const runners: string[] = [];
  const runs: string[] = [];
  for (const root of roots) {
    for (const view of readFleet(root).agents) {
      const agent = new AgentPaths(root, view.name);
      try {
        if (resumeWaiting(agent, view)) (isPastReset(view) ? resumed : waiting).push(view.name);
        else if (wasCutOff(view)) {
          resumeCutOff(agent, view, harnesses);
          resumed.push(view.name);
        }
      } catch (error) {
        failures.push(`${view.name} could not go on: ${problemText(problemOf(error))}`);
      }
    }
    try {
      const driven = resumeRunner(root);
      if (driven) runners.push(root);
      runs.push(...(driven ?? []));
    } catch (error) {
      failures.push(`The runner of ${root} could not go on: ${problemText(problemOf(error))}`);
    }
  }
  const lines = linesToSay([
    resumed.length > 0 && `Going on: ${listSome(resumed, 50)}.`,
    waiting.length > 0 && `Waiting again for a usage limit to reset: ${listSome(waiting, 50)}.`,
    runners.length > 0 && `Started the runner again, for what waits in ${listSome(runners)}.`,
    runs.length > 0 && `Runs of stories that go on: ${listSome(runs.map((id) => `goal ${id}`))}.`,
    ...failures,
  ]);
  return {
    message: lines.join('\n') || 'No agent was cut off.',
    failed: failures.length > 0,
    data: { agents: [...resumed, ...waiting], waiting, runners, runs },
  };
}

function resumeAtReset(agent: AgentPaths, view: AgentView, { harnesses }: Context): Result {
  const { name, limit } = view;
  if (!limit) throw new Refusal('no_limit', `No usage limit holds ${name}.`, 'Leave out --at-reset.');
  launchableHarness(harnesses, name, specOf(agent));
  withRecording(agent, (recording) => startLimitWatcher(recording));
  const { resetsAt } = limit;
  const when =
    resetsAt === null
      ? `tries again every ${formatDuration(UNKNOWN_RESET_MS)}, since its provider named no reset`
      : `goes on when its limit resets at ${resetTime(resetsAt, Date.now())}`;
  return {
    message: `${name} ${isPastReset(view) ? 'goes on, since its limit has reset' : when}.`,
    data: { agent: name, resetsAt },
    next: [command('stop', name)],
  };
}

export const resume = defineAction({
  usage: 'resume [agent]',
  summary: 'Let an agent go on that is paused, or that a crash, a reboot or a usage limit cut off',
  examples: ['resume auth', 'resume --all', 'resume auth --at-reset'],
  options: {
    '--at-reset': 'have it go on by itself when its usage limit resets',
    '--all': 'every agent that was cut off, and the runner with its loops and runs of stories',
    '--everywhere': 'with --all: in every workspace of yours',
  },
  effect: 'changes',
  input: v.object({ ...agentOrAll, everywhere: flag, atReset: flag }),
  apply(input, context) {
    requireAgentOrAll(input);
    const { agent: name } = input;
    if (name === undefined && input.atReset)
      throw usageError('--at-reset is for one agent.', 'Name it in place of --all.');
    if (name === undefined) return resumeAll(rootsOf(context, input.everywhere), context);
    const agent = findAgent(context.root, name);
    const view = viewAgent(agent);
    if (input.atReset) return resumeAtReset(agent, view, context);
    if (view.pauseAsked) resumePaused(agent, context.harnesses);
    else if (view.limit) deliver(agent, context.harnesses, { text: AFTER_LIMIT });
    else resumeCutOff(agent, view, context.harnesses);
    return { message: `${name} goes on.`, data: { agent: name }, next: [command('wait', name)] };
  },
});
