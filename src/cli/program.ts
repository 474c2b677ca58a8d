import type { Command } from 'commander';
import { GROUPS } from '../actions/list';
import { addAction, examplesText, rootCommand } from './commands';
import { addCompletions } from './completions';
import { addDashboardCommands } from './dashboard-commands';
import { runCommand } from './run-command';

const FIRST_STEPS = [
  'demo                              look around, with scripted agents',
  'spawn auth "Add rate limiting"    start an agent in a worktree of this repo',
  '                                  watch all of them',
  'rollback auth 3                   files and conversation back to turn 3',
];

export function buildProgram(): Command {
  const program = rootCommand().addHelpText('after', examplesText(FIRST_STEPS));
  addDashboardCommands(program);
  for (const [heading, actions] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const action of actions) addAction(program, action, runCommand);
  }
  addCompletions(program);
  return program;
}
