import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import { status } from '../actions/status';
import { bundlePath } from '../data/paths';
import { findWorkspace, type Workspace } from '../data/workspace';
import { type CommonFlags, runCommand } from './run-command';

export interface DashboardOptions {
  workspace: Workspace;
  readOnly: boolean;
  /** The agents are scripted, and the screen says so. */
  demo: boolean;
}

/** The dashboard is a bundle of its own, so no other command loads React. */
async function openDashboard(options: DashboardOptions): Promise<void> {
  const dashboard: { runDashboard(options: DashboardOptions): Promise<void> } = await import(
    pathToFileURL(bundlePath('dashboard.mjs')).href
  );
  await dashboard.runDashboard(options);
}

function hasScreen({ json }: CommonFlags): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && !json;
}

export function addDashboardCommands(program: Command): void {
  program
    .option('--read-only', 'open the dashboard with every action disabled')
    .argument('[command]')
    .usage('[options] [command]')
    .helpCommand(false)
    .action((unknown: string | undefined, flags: CommonFlags & { readOnly?: boolean }) => {
      // Commander suggests the nearest command only through this undocumented method.
      if (unknown !== undefined) (program as Command & { unknownCommand(): never }).unknownCommand();
      if (!hasScreen(flags)) return runCommand(status, {}, flags);
      const workspace = findWorkspace(flags.workspace, process.cwd());
      return openDashboard({ workspace, readOnly: flags.readOnly ?? false, demo: false });
    });
}
