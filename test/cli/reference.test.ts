import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { ACTIONS_BY_NAME } from '../../src/actions/list';
import { buildProgram } from '../../src/cli/program';
import { ConfigSchema } from '../../src/domain/config';
import { CONFIRM } from '../../src/views/dialogs/confirm';
import { FORM } from '../../src/views/dialogs/form';
import { PAGER } from '../../src/views/dialogs/pager';
import { EVERYWHERE } from '../../src/views/input';
import { keyName } from '../../src/views/keys';
import { QUESTION } from '../../src/views/questions/dialog';
import { SCREENS } from '../../src/views/screens';
import type { Place } from '../../src/views/ui';
import { read } from '../support/world';

const row = (...cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (head: string[], rows: string[][]) =>
  rows.length ? [row(...head), '|---|---|', ...rows.map((cells) => row(...cells))].join('\n') : '';

function commandSections(command: Command, family = ''): string[] {
  const help = command.createHelp();
  const name = family + command.name();
  const verbs = help.visibleCommands(command).flatMap((verb) => commandSections(verb, `${name} `));
  const action = ACTIONS_BY_NAME.get(name);
  if (verbs.length && !action) return verbs;
  const flags = command.options.filter(({ long }) => long !== '--yes' && long !== '--dry-run');
  const asks = action?.effect === 'overwrites' ? ' Asks first.' : '';
  return [
    `### \`${action?.usage ?? `${name} ${command.usage().replace('[options]', '').trim()}`.trim()}\``,
    `${command.description()}.${asks}${action?.plan ? ' Takes `--dry-run`.' : ''}`,
    table(
      ['Flag', 'Does'],
      flags.map(({ flags: spelling, description }) => [`\`${spelling}\``, description]),
    ),
    action ? ['```sh', ...action.examples.map((example) => `mission-control ${example}`), '```'].join('\n') : '',
    ...verbs,
  ];
}

function keySections({ title, bindings }: Place): string[] {
  const rows = bindings.map(({ keys, help }) => [keys.map((key) => `\`${keyName(key)}\``).join(' '), help]);
  return [`## ${title}`, table(['Key', 'Does'], rows)];
}

/** The page's own opening, then the generated sections. `npm run docs` writes it. */
async function expectPage(page: string, sections: string[]) {
  const [opening] = read(import.meta.dirname, page).split('\n<!-- generated');
  const marker = '<!-- generated from here on by `npm run docs` -->';
  await expect(`${opening}\n${[marker, ...sections].filter(Boolean).join('\n\n')}\n`).toMatchFileSnapshot(page);
}

test('docs/commands.md lists every command as it is', async () => {
  const program = buildProgram();
  const commands = program.createHelp().visibleCommands(program);
  const groups = [...new Set(commands.map((command) => command.helpGroup()))];
  const sections = groups.flatMap((group) => [
    `## ${group.slice(0, -1)}`,
    ...commands.filter((command) => command.helpGroup() === group).flatMap((command) => commandSections(command)),
  ]);
  await expectPage('../../docs/commands.md', sections);
});

test('docs/keys.md lists every key as it is', async () => {
  const dialogs = [QUESTION, CONFIRM, FORM, PAGER].map(({ place }) => place);
  const places = new Set([EVERYWHERE, ...SCREENS.flatMap((screen) => screen.places), ...dialogs]);
  await expectPage('../../docs/keys.md', [...places].flatMap(keySections));
});

test('docs/configuration.md has a row for every key of the config', () => {
  const rows = read(import.meta.dirname, '../../docs/configuration.md').matchAll(/^\| `([a-z]\w*)[.`]/gm);
  expect(new Set([...rows].map(([, key]) => key))).toEqual(new Set(Object.keys(ConfigSchema.entries)));
});
