import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { buildProgram } from '../../src/cli/program';
import { makeWorld, read } from '../support/world';
import { tour } from './tour';
import { unpack } from './unpack';

/** Lines such as `rollback: --keep --path`, as the promises `rollback --keep` and `rollback --path`. */
const promised = (file: string) =>
  read(import.meta.dirname, file)
    .split('\n')
    .filter((line) => line && !line.startsWith('#'))
    .flatMap((line) => {
      const [command, items] = line.split(':');
      return ['', ...items.split(' ').filter(Boolean)].map((item) => `${command} ${item}`.trim());
    });

function spellings(command: Command, name: string): string[] {
  const words = command.registeredArguments.map((argument, at) => `${at + 1}${argument.required ? '' : '?'}`);
  const flags = command.options.flatMap(({ short, long, required }) =>
    [short, long].filter(Boolean).map((flag) => (required ? `${flag}=` : flag)),
  );
  const family = command.parent ? `${name} ` : '';
  return [
    ...['', ...words, ...flags].map((item) => `${name} ${item}`.trim()),
    ...command.commands.flatMap((verb) => spellings(verb, family + verb.name())),
  ];
}

function fieldsOf(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (value === null || typeof value !== 'object') return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...fieldsOf(inner, `${path}.${key}`)]);
}

test('the commands, arguments and flags are those of commands.txt', () => {
  const [offered, listed] = [spellings(buildProgram(), 'mission-control'), promised('commands.txt')];
  // An argument that has become optional still keeps its promise.
  expect(listed.filter((item) => !offered.includes(item) && !offered.includes(`${item}?`))).toEqual([]);
  expect(offered.filter((item) => !listed.includes(item))).toEqual([]);
});

test('each command gives every JSON field of fields.txt', async () => {
  const results = await tour(makeWorld());
  results.push(['goal show, of a run', await unpack('workspace-1').json(['goal', 'show', '2'])]);
  const given = new Set(results.flatMap(([name, json]) => [name, ...fieldsOf(json).map((path) => `${name} ${path}`)]));
  expect(promised('fields.txt').filter((field) => !given.has(field))).toEqual([]);
});

test('the exit status is 0 when done, 1 when refused and 2 for wrong usage', async () => {
  const world = makeWorld();
  await world.record('busy', [{ event: 'turn_end' }, { event: 'turn_start' }]);
  const statuses = {
    '--version': 0,
    '--help': 0,
    '': 0,
    'status --line': 0,
    'rm busy --dry-run': 0,
    'rm busy': 1,
    'log nobody': 1,
    'rollback busy 7 --yes': 1,
    'wait busy --timeout 0.1': 1,
    'task done 7': 1,
    fly: 2,
    'status --fly': 2,
    'rollback busy': 2,
    'loop add busy go --every often': 2,
  };
  const ended = Object.keys(statuses).map(async (line) => [line, (await world.run(line.match(/\S+/g) ?? [])).code]);
  expect(Object.fromEntries(await Promise.all(ended))).toEqual(statuses);
});
