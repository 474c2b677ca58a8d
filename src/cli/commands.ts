import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { type Action, FAMILIES, nameOf } from '../actions/action';
import { usageError } from '../domain/refusal';
import { ignoreClosedPipe, printError } from './output';
import type { runCommand } from './run-command';

export function examplesText(examples: string[]): string {
  return `\nExamples:\n${examples.map((line) => `  mission-control ${line}`).join('\n')}`;
}

/** The command that `task add` hangs under: `task`, which is made when its first verb arrives. */
function parentOf(program: Command, action: Action): Command {
  const [family = '', verb] = nameOf(action).split(' ');
  if (!verb) return program;
  const parent = program.commands.find((command) => command.name() === family) ?? program.command(family);
  return parent.description(FAMILIES[family] ?? parent.description()).helpCommand(false);
}

export function addAction(program: Command, action: Action, run: typeof runCommand): void {
  const parent = parentOf(program, action);
  const usage = parent === program ? action.usage : action.usage.replace(/^\S+ /, '');
  const command = parent.command(usage, { hidden: action.hidden }).description(action.summary);
  for (const [flags, text] of Object.entries(action.options ?? {})) command.option(flags, text);
  for (const [flags, text] of Object.entries(action.lists ?? {})) {
    command.option(flags, `${text} (can be repeated)`, (value, earlier: string[] = []) => [...earlier, value]);
  }
  if (action.effect !== 'reads') command.option('-y, --yes', 'do not ask');
  if (action.plan) command.option('--dry-run', 'only show the plan');
  command.addHelpText('after', examplesText(action.examples)).action(() => {
    const named = command.registeredArguments.map((argument, at) => [argument.name(), command.processedArgs[at]]);
    const dashes = process.argv.indexOf('--');
    const after = dashes < 0 ? [] : process.argv.slice(dashes + 1);
    const before = command.args.slice(0, command.args.length - after.length);
    const words = action.fromWords?.(before, after) ?? Object.fromEntries(named);
    return run(action, { ...command.opts(), ...words }, command.optsWithGlobals());
  });
}

export function rootCommand(): Command {
  return new Command('mission-control')
    .description(`${description}. With no command, it opens the dashboard, and with --all that of all your repos.`)
    .version(version)
    .option('-w, --workspace <dir>', "the workspace (default: PI_WORKSPACE_ROOT, the nearest one, or this repo's own)")
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
}

export async function runProgram(program: Command): Promise<void> {
  const argv = process.argv.slice(2);
  ignoreClosedPipe();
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
