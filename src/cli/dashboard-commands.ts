import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Command } from 'commander';
import { status } from '../actions/status';
import { goalShow } from '../actions/stories/actions';
import { wait } from '../actions/wait';
import type { FeedOptions } from '../dashboard/feed';
import { findRepo } from '../data/git/repo';
import { realPath } from '../data/os/files';
import { waitUntil } from '../data/os/waiting';
import { bundlePath } from '../data/store/paths';
import { defaultTarget, findWorkspace, keepPrivate, workspaceIfAny } from '../data/store/workspace';
import { usageError } from '../domain/refusal';
import { liveIds, runIds } from '../features/stories/store';
import { DEMO_CAST } from '../harnesses/demo/scripts';
import { withDemo } from './demo';
import { type CommonFlags, runCommand } from './run-command';

export interface DashboardOptions extends FeedOptions {
  mouse: boolean;
  readOnly: boolean;
  /** The agents are scripted, and the screen says so. */
  demo: boolean;
}

/** The dashboard is a bundle of its own, so no other command loads React. */
async function openDashboard(options: DashboardOptions): Promise<void> {
  // The hand-off is that of the current repo, which must be the workspace's project where there is no other.
  const project = options.workspace && defaultTarget(options.workspace);
  const folder = project && existsSync(project) && (options.demo || !findRepo(process.cwd())) ? project : undefined;
  const path = bundlePath('dashboard.js');
  const runDashboard: (options: DashboardOptions) => Promise<void> = await createRequire(path)(path);
  await runDashboard({ ...options, folder });
}

type DashboardFlags = CommonFlags & { readOnly?: boolean; mouse: boolean };

function screenOptions({ readOnly = false, mouse }: DashboardFlags): Pick<DashboardOptions, 'readOnly' | 'mouse'> {
  return { readOnly, mouse };
}

function hasScreen({ json }: CommonFlags): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && !json;
}

/** The newest run's id, once it has ended. */
async function waitForRun(root: string): Promise<string> {
  const [id = ''] = runIds(root);
  await waitUntil(() => !liveIds(root).includes(id), Number.POSITIVE_INFINITY, 100);
  return id;
}

export function addDashboardCommands(program: Command): void {
  program
    .option('--read-only', 'open the dashboard with every action disabled')
    .option('--no-mouse', 'leave the mouse to the terminal, for selecting text')
    .argument('[words...]')
    .allowUnknownOption()
    .usage('[options] [command]')
    .helpCommand(false)
    .action((words: string[], flags: DashboardFlags) => {
      // As an option of the program, commander would take --all away from the commands that have their own.
      const all = words.includes('--all');
      const [unknown, topic] = words.filter((word) => word !== '--all');
      if (unknown === 'help') (program.commands.find((command) => command.name() === topic) ?? program).help();
      if (unknown?.startsWith('-')) throw usageError(`unknown option '${unknown}'`, 'See `mission-control --help`.');
      // Commander suggests the nearest command only through this undocumented method.
      if (unknown !== undefined) (program as Command & { unknownCommand(): never }).unknownCommand();
      if (!hasScreen(flags)) return runCommand(status, { all }, flags);
      const workspace = workspaceIfAny(() => findWorkspace(flags.workspace, process.cwd()));
      if (workspace) keepPrivate(workspace.root);
      return openDashboard({ ...screenOptions(flags), workspace, all: all || !workspace, demo: false });
    });
  const demo = program
    .command('demo')
    .helpGroup('Run agents:')
    .description('Open the dashboard on a scratch project with scripted agents: no keys, network or tmux needed')
    .option('--stories', 'watch `goal run` take three stories to a branch, on the Work screen')
    .action(() => {
      const flags = demo.optsWithGlobals<DashboardFlags & { stories?: boolean }>();
      const { stories = false } = flags;
      const isLive = hasScreen(flags);
      return withDemo(flags.workspace && realPath(flags.workspace), { isLive, stories }, (workspace) => {
        if (isLive) return openDashboard({ ...screenOptions(flags), workspace, all: false, demo: true });
        process.stderr.write('These agents are scripted. At a terminal, this opens the dashboard on them.\n');
        const there = { ...flags, workspace: workspace.root };
        if (stories) return waitForRun(workspace.root).then((id) => runCommand(goalShow, { id }, there));
        return runCommand(wait, { agents: DEMO_CAST.map(({ name }) => name) }, there);
      });
    });
}
