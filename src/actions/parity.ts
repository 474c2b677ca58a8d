import { basename, dirname, resolve } from 'node:path';
import * as v from 'valibot';
import { editFiles } from '../core/checkout/checkout';
import { isEdited, readEditable } from '../data/os/editable-text';
import { statOf } from '../data/os/files';
import { shortPath } from '../data/os/home';
import { readConfig } from '../data/store/config';
import { type Config, defaultConfig } from '../domain/config';
import { isAtParity, type ParityTable } from '../domain/parity';
import type { PlanFile } from '../domain/plan';
import { errorCode, Refusal } from '../domain/refusal';
import { table } from '../domain/table';
import { plural } from '../domain/text';
import { emptyFix, type Fix, planFix } from '../features/parity/fix';
import { defaultSource, type ParityOptions, parityHarnesses, parityOptions } from '../features/parity/places';
import { hasIndex, withIndex } from '../features/parity/skills-index';
import { survey, tableOf } from '../features/parity/survey';
import { HARNESSES } from '../harnesses/list';
import { type Context, defineAction } from './action';
import { command, flag, harnessInput, optionalText, titlesOf } from './inputs';

const COMPARED = parityHarnesses(HARNESSES);
const ExclusiveSchema = v.pipe(
  v.string(),
  v.regex(/.=[^=]+$/, 'expected NAME=HARNESS, such as docs=codex'),
  v.transform((text) => [text.slice(0, text.lastIndexOf('=')), text.slice(text.lastIndexOf('=') + 1)]),
  v.tuple([v.string(), harnessInput(COMPARED)]),
);
const InputSchema = v.object({
  fix: flag,
  source: v.optional(harnessInput(COMPARED)),
  skills: optionalText,
  only: v.optional(v.array(ExclusiveSchema), []),
  index: v.optional(v.union([v.boolean(), v.string()]), false),
});
type Input = v.InferOutput<typeof InputSchema>;

function configured(context: Context): Config['parity'] {
  try {
    return readConfig(context.root).parity;
  } catch (error) {
    if (errorCode(error) === 'no_workspace') return defaultConfig().parity;
    throw error;
  }
}

function chosen(input: Input, context: Context): ParityOptions {
  const config = configured(context);
  const skills = input.skills ?? config.skills;
  const only = { ...config.only, ...Object.fromEntries(input.only) };
  const options = parityOptions(context.harnesses, context.cwd, {
    source: input.source ?? config.source,
    skills,
    only,
  });
  if (!skills || statOf(options.skills)?.isDirectory()) return options;
  throw new Refusal('no_folder', `${options.skills} is not a folder.`, 'Name the folder that holds NAME/SKILL.md.');
}

async function fixOf(input: Input, context: Context): Promise<Fix> {
  if (!input.fix && !input.index) return emptyFix();
  const found = survey(chosen(input, context));
  const fix = input.fix ? planFix(found) : emptyFix();
  const named = typeof input.index === 'string' && resolve(context.cwd, input.index);
  const agents = readEditable(named || resolve(found.options.project ?? context.cwd, 'AGENTS.md'));
  const indexed = input.index || hasIndex(agents) ? await withIndex(agents, found) : agents;
  if (!isEdited(indexed)) return fix;
  return {
    ...fix,
    files: [...fix.files, indexed],
    steps: [...fix.steps, `Write the skills index in ${shortPath(agents.path)}`],
  };
}

function tableText({ harnesses, rows, warnings }: ParityTable): string {
  const head = ['KIND', 'NAME', ...harnesses.map(({ title }) => title), ''];
  const body = rows.map((row) => [row.kind, row.name, ...Object.values(row.states), row.note]);
  const apart = rows.filter((row) => !isAtParity(row)).length;
  const verdict = apart ? `${apart} of ${plural(rows.length, 'item')} not at parity.` : 'The harnesses are at parity.';
  const lines = rows.length ? [table([head, ...body]), '', verdict] : ['No harness has a skill or an MCP server.'];
  return [...lines, ...warnings.map((warning) => `Warning: ${warning}`)].join('\n');
}

export const parity = defineAction({
  usage: 'parity',
  summary: `Compare the skills and MCP servers of ${titlesOf(COMPARED)}, and add what is missing`,
  examples: ['parity', 'parity --fix', 'parity --fix --source codex --only browser=codex', 'parity --index'],
  options: {
    '--fix': 'link the missing skills and add the missing servers, after a backup',
    '--source <harness>': `the harness whose servers the others get (default: ${defaultSource(HARNESSES)})`,
    '--skills <dir>': `the folder whose skills every harness gets (default: that of ${defaultSource(HARNESSES)})`,
    '--index [file]': 'swap the skills table of AGENTS.md for a generated index',
  },
  lists: { '--only <name=harness>': 'a skill or a server that is meant for one harness only' },
  effect: 'overwrites',
  input: InputSchema,
  async plan(input, context) {
    const { links, files, steps, skipped } = await fixOf(input, context);
    const planned = (path: string, action: PlanFile['action']): PlanFile => ({
      action,
      path: basename(path),
      root: dirname(path),
    });
    if (!steps.length) return { title: 'Nothing to change.', lines: skipped, files: [], nothingToDo: true };
    return {
      title: 'Bring the harnesses to parity',
      lines: [...steps, ...skipped, ''],
      files: [
        ...links.map(({ path }) => planned(path, 'add')),
        ...files.map(({ path, original }) => planned(path, original === null ? 'add' : 'change')),
      ],
      closing: 'A file that changes is first backed up, beside itself.',
    };
  },
  async apply(input, context) {
    const fix = await fixOf(input, context);
    const options = chosen(input, context);
    const backups = editFiles(options.project ?? context.cwd, { settings: fix.files, links: fix.links });
    const after = tableOf(survey(options));
    const idle = (input.fix || input.index) && !fix.steps.length ? ['Nothing to change.'] : [];
    const done = [...idle, ...fix.steps, ...backups.map((path) => `Backup: ${shortPath(path)}`), ...fix.skipped];
    const lacks = after.rows.some(({ states }) => Object.values(states).includes('missing'));
    return {
      message: [...done, ...(done.length ? [''] : []), tableText(after)].join('\n'),
      failed: after.warnings.length > 0 || fix.skipped.length > 0,
      data: {
        rows: after.rows.map(({ kind, name, states, note }) => ({ kind, name, ...states, note })),
        warnings: after.warnings,
        changes: fix.steps,
        skipped: fix.skipped,
        backups,
      },
      next: lacks && !input.fix ? [command('parity', '--fix')] : [],
    };
  },
});
