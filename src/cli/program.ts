import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { type Action, GROUPS, nameOf } from '../actions/action';
import { usageError } from '../domain/refusal';
import { ACTIONS } from './action-list';
import { addCompletions } from './completions';
import { addDashboardCommands } from './dashboard-commands';
import { printError } from './output';
import { runCommand } from './run-command';

const FIRST_STEPS = [
  'demo                              look around, with scripted agents',
  'spawn auth "Add rate limiting"    start an agent in a worktree of this repo',
  '                                  watch all of them',
  'rollback auth 3                   files and conversation back to turn 3',
];

function examplesText(examples: string[]): string {
  return examples.length ? `\nExamples:\n${examples.map((line) => `  mission-control ${line}`).join('\n')}` : '';
}

/** The command that `task add` hangs under: `task`, which is made when its first verb arrives. */
function parentOf(program: Command, action: Action): Command {
  const [family = '', verb] = nameOf(action).split(' ');
  if (!verb) return program;
  const parent = program.commands.find((command) => command.name() === family) ?? program.command(family);
  const verbs = [parent.summary(), action.hidden ? '' : verb].filter(Boolean).join(', ');
  return parent.helpGroup(`${action.group}:`).summary(verbs).helpCommand(false);
}

function addAction(program: Command, action: Action): void {
  const parent = parentOf(program, action);
  const usage = parent === program ? action.usage : action.usage.replace(/^\S+ /, '');
  const command = parent.command(usage, { hidden: action.hidden }).description(action.summary);
  if (parent === program) command.helpGroup(`${action.group}:`);
  for (const [flags, text] of Object.entries(action.options ?? {})) command.option(flags, text);
  for (const [flags, text] of Object.entries(action.lists ?? {})) {
    command.option(flags, `${text} (can be repeated)`, (value, earlier: string[] = []) => [...earlier, value]);
  }
  if (action.effect !== 'reads') command.option('-y, --yes', 'do not ask');
  if (action.plan) command.option('--dry-run', 'only show the plan');
  command.addHelpText('after', examplesText(action.examples)).action(() => {
    const named = command.registeredArguments.map((argument, at) => [argument.name(), command.processedArgs[at]]);
    return runCommand(action, { ...command.opts(), ...Object.fromEntries(named) }, command.optsWithGlobals());
  });
}

export function buildProgram(): Command {
  const program = new Command('mission-control')
    .description(`${description}. With no command, it opens the dashboard.`)
    .version(version)
    .option('-w, --workspace <dir>', "the workspace (default: PI_WORKSPACE_ROOT, the nearest one, or this repo's own)")
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => undefined })
    .addHelpText('after', examplesText(FIRST_STEPS))
    .exitOverride();
  addDashboardCommands(program);
  for (const group of GROUPS) {
    for (const action of ACTIONS.filter((candidate) => candidate.group === group)) addAction(program, action);
  }
  addCompletions(program);
  return program;
}

export async function main(argv: string[]): Promise<void> {
  const program = buildProgram();
  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    const json = program.opts().json === true || argv.includes('--json');
    if (!(error instanceof CommanderError)) return printError(error, json);
    if (error.exitCode === 0) return;
    const message = error.code === 'commander.help' ? 'a verb is missing' : error.message.replace(/^error: /, '');
    const named = program.commands.find((command) => command.name() === program.args[0])?.name();
    const help = ['mission-control', named, '--help'].filter(Boolean).join(' ');
    printError(usageError(message.replace('\n', ' '), `See \`${help}\`.`), json);
  }
}
