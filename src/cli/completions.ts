import { Argument, type Command } from 'commander';
import { agentNames, findWorkspace } from '../data/store/workspace';
import { isFolderName } from '../domain/names';
import { HARNESSES } from '../harnesses/list';

/** Each shell hands the words so far to `complete`, so the scripts never go out of date. */
const SCRIPTS: Record<string, string> = {
  bash: `_mission_control() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$(printf %q "$word")"); done \\
    < <(mission-control complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _mission_control mission-control`,
  zsh: `#compdef mission-control
_mission_control() {
  local -a found=(\${(f)"$(mission-control complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _mission_control mission-control`,
  fish: `function __mission_control
  set -l current (commandline -ct)
  mission-control complete -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c mission-control -f -a '(__mission_control)'`,
};

function valuesFor(name: string | undefined, workspace: string | undefined): string[] {
  if (name?.startsWith('harness')) return HARNESSES.map((harness) => harness.name);
  if (name === 'shell') return Object.keys(SCRIPTS);
  if (!name?.startsWith('agent') && name !== 'other') return [];
  return agentNames(findWorkspace(workspace, process.cwd()).root).filter(isFolderName);
}

function candidates(program: Command, before: string[], current: string): string[] {
  const help = program.createHelp();
  let command = program;
  let position = 0;
  let workspace: string | undefined;
  for (let at = 0; at < before.length; at++) {
    const word = before[at] ?? '';
    const option = [...command.options, ...program.options].find(({ long, short }) => word === long || word === short);
    const child = command.commands.find((candidate) => candidate.name() === word);
    if (child) command = child;
    else if (!option) position++;
    else if (option.required) {
      if (++at === before.length) return valuesFor(option.name(), workspace);
      if (option.name() === 'workspace') workspace = before[at];
    }
  }
  if (current.startsWith('-')) {
    return [...new Set([...help.visibleOptions(command), ...program.options].flatMap(({ long }) => long ?? []))];
  }
  if (command.commands.length) return help.visibleCommands(command).map((child) => child.name());
  const { registeredArguments: all } = command;
  return valuesFor((all[position] ?? all.find(({ variadic }) => variadic))?.name(), workspace);
}

export function addCompletions(program: Command): void {
  program
    .command('completions')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .helpGroup('Set up and tidy:')
    .description('Print the completion script for bash, zsh or fish')
    .addHelpText('after', '\nExamples:\n  source <(mission-control completions bash)')
    .action((shell: string) => {
      process.stdout.write(`${SCRIPTS[shell]}\n`);
    });
  program.command('complete [words...]', { hidden: true }).action((typed: string[]) => {
    const current = typed.at(-1) ?? '';
    const found = candidates(program, typed.slice(0, -1), current).filter((word) => word.startsWith(current));
    process.stdout.write(found.map((word) => `${word}\n`).join(''));
  });
}
