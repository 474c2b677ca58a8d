import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import * as v from 'valibot';
import { readState } from '../../core/fleet/state';
import { describeRepo } from '../../data/git/agent-repo';
import { logError } from '../../data/os/debug-log';
import { TAG_VARIABLE } from '../../data/os/processes';
import { currentPane, splitPane } from '../../data/os/tmux';
import { type AgentPaths, bundlePath } from '../../data/store/paths';
import { parseJson } from '../../domain/events';
import { changeSince, type Plan, PlanSchema, planText } from '../../domain/plan';
import { explanationOf, ProblemSchema, refuse, usageError } from '../../domain/refusal';
import { printable } from '../../domain/text';
import { listen, type Pi, type PiContext } from './api';
import type { Link } from './link';

const WIDGET_MS = 3000;
const USAGE = 'Use /shadow-git [status|enable|disable|history|stats|branches|rollback TURN|branch NAME [TURN]].';

function cliArguments({ agent }: Link, args: string[]): string[] {
  return [bundlePath('cli.js'), ...(agent ? ['--workspace', agent.root] : []), ...args];
}

/** Runs the command apart from this pi, which a rollback may end. */
async function cli(link: Link, ...args: string[]): Promise<string> {
  const env = { ...process.env, [TAG_VARIABLE]: undefined };
  const child = spawn(process.execPath, cliArguments(link, args), {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  child.on('error', (error) => logError('starting a slash command', error));
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  const result = parseJson(output);
  if (v.is(v.object({ error: ProblemSchema }), result)) refuse(result.error);
  return (output || errors).trim();
}

/** The old rollback never touched a target, so one that would is asked about first. */
async function overwrite(
  link: Link,
  agent: AgentPaths,
  context: PiContext,
  verb: string,
  args: string[],
): Promise<string> {
  let approved: Plan | undefined;
  for (;;) {
    const preview = await cli(link, verb, '--json', '--dry-run', ...args);
    const { plan } = v.parse(v.object({ plan: PlanSchema }), parseJson(preview));
    if (plan.blocked) refuse(plan.blocked);
    const touchesTarget = plan.files.some(({ root }) => root !== agent.dir);
    // Files can change while the question is open, so the plan is made once more after the answer.
    if (!touchesTarget || (approved && !changeSince(approved, plan))) return cli(link, verb, '--yes', ...args);
    const question = printable(planText({ ...plan, title: '' })).trim();
    if (!(await context.ui.confirm(plan.title, question))) return 'Cancelled. Nothing was changed.';
    approved = plan;
  }
}

async function shadowGit(link: Link, context: PiContext, [verb = 'status', first, second]: string[]): Promise<string> {
  const { agent } = link;
  if (!agent)
    return 'This pi is not recorded. Start it with PI_WORKSPACE_ROOT and PI_AGENT_NAME set, or with `mission-control spawn`.';
  const { name } = agent;
  if (verb === 'enable' || verb === 'disable')
    return cli(link, 'killswitch', name, ...(verb === 'enable' ? ['--release'] : []));
  if (verb === 'history' || verb === 'branches') return describeRepo(agent, verb);
  if (verb === 'stats')
    return Object.entries(readState(agent).stats)
      .map(([key, count]) => `${key}: ${count}`)
      .join('\n');
  if (verb === 'status') return `Agent ${name}, recorded in ${agent.dir}\n${await cli(link, 'status')}`;
  if (verb === 'rollback' && first) return overwrite(link, agent, context, verb, ['--', name, first]);
  if (verb !== 'branch' || !first) throw usageError(`/shadow-git ${verb} is incomplete or unknown.`, USAGE);
  const turn = second ? [`--turn=${second}`] : [];
  return overwrite(link, agent, context, verb, ['--in-place', ...turn, '--', name, first]);
}

async function openDashboard(link: Link): Promise<string> {
  const pane = currentPane();
  if (!pane) return cli(link, 'status');
  splitPane(pane, [process.execPath, ...cliArguments(link, [])]);
  return 'The dashboard is open in a split.';
}

export function addCommands(pi: Pi, link: Link): void {
  const add = (
    name: string,
    description: string,
    run: (words: string[], context: PiContext) => Promise<string>,
  ): void =>
    pi.registerCommand(name, {
      description,
      async handler(args, context) {
        const tell = (message: string, level: 'info' | 'error'): unknown =>
          context.hasUI
            ? context.ui.notify(printable(message), level)
            : process.stderr.write(`${printable(message)}\n`);
        try {
          tell(await run(args.split(/\s+/).filter(Boolean), context), 'info');
        } catch (error) {
          tell(explanationOf(error), 'error');
        }
      },
    });

  add(
    'shadow-git',
    'Recording: status, enable, disable, history, stats, branches, rollback TURN, branch NAME [TURN]',
    (words, context) => shadowGit(link, context, words),
  );
  for (const name of ['mc', 'mission-control'])
    add(name, 'Open the dashboard of all agents', () => openDashboard(link));

  let widget: NodeJS.Timeout | undefined;
  const hideWidget = (): void => {
    clearInterval(widget);
    widget = undefined;
  };
  listen(pi, 'session_shutdown', hideWidget);
  add('mc-widget', 'One line of fleet status above the editor: on or off', async ([choice], context) => {
    const isWanted = choice ? choice.toLowerCase() !== 'off' : !widget;
    const refresh = async (): Promise<void> => {
      const line = await cli(link, 'status', '--line');
      if (widget) context.ui.setWidget('mission-control', [printable(line)]);
    };
    hideWidget();
    context.ui.setWidget('mission-control', undefined);
    if (!isWanted) return 'Fleet status is hidden.';
    widget = setInterval(() => refresh().catch(hideWidget), WIDGET_MS).unref();
    await refresh();
    return 'Fleet status is shown.';
  });
}
