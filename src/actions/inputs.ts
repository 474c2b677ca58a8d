import { resolve } from 'node:path';
import * as v from 'valibot';
import type { Harness, Harnesses } from '../core/harness/harness';
import { expandHome } from '../data/os/home';
import { TAG_VARIABLE } from '../data/os/processes';
import { type Limits, SANDBOXES } from '../domain/agent';
import { MAX_PROMPT_BYTES } from '../domain/bounds';
import { checkpointId, type Point } from '../domain/checkpoint';
import { MODES, type Mode } from '../domain/prompt';
import { Refusal, usageError } from '../domain/refusal';
import { listAll } from '../domain/text';

/** Schemas for input as it is typed: a command line and a form both give strings. */

export const flag = v.optional(v.boolean(), false);
export const words = v.optional(v.array(v.string()), []);
export const optionalText = v.optional(v.string());

/** A schema's message, which quotes what was typed. */
export function expected(what: string): (issue: v.BaseIssue<unknown>) => string {
  return ({ input }) => `expected ${what}, not ${JSON.stringify(input)}`;
}

/** The dashboard can give a number where a command line gives its digits. */
export const textOrNumber = v.pipe(v.union([v.string(), v.number()]), v.transform(String));

function numeric(pattern: RegExp, least: number, what: string): v.GenericSchema<string | number, number> {
  return v.pipe(
    v.union([v.string(), v.number()], expected(what)),
    v.check((value) => pattern.test(String(value)) && Number(value) >= least, expected(what)),
    v.transform(Number),
  );
}

export function wholeNumber(least: number): v.GenericSchema<string | number, number> {
  return numeric(/^\d{1,15}$/, least, `a whole number from ${least} up, such as 20`);
}

const DECIMAL = /^(\d{1,15}(\.\d*)?|\.\d+)$/;
export const seconds = numeric(DECIMAL, 0, 'seconds, such as 30');
export const dollars = numeric(DECIMAL, Number.MIN_VALUE, 'an amount above 0, such as 2.50');

/** A turn's number, a checkpoint's id, or null for `start`. */
export const turn: v.GenericSchema<string | number, Point> = v.pipe(
  textOrNumber,
  v.toLowerCase(),
  v.regex(/^(start|c?\d{1,15})$/, expected(`a turn's number, a checkpoint's id such as c12, or "start"`)),
  v.transform((value): Point => {
    if (value === 'start') return null;
    return value.startsWith('c') ? checkpointId({ id: Number(value.slice(1)) }) : Number(value);
  }),
);

/** The same, or "passing" for the last turn whose checks pass. */
export const turnOrPassing: v.GenericSchema<string | number, Point | 'passing'> = v.lazy((input) =>
  String(input).toLowerCase() === 'passing' ? v.pipe(v.string(), v.toLowerCase(), v.literal('passing')) : turn,
);

export const promptText = v.pipe(
  v.string(),
  v.check((text) => text.trim() !== '', 'it is empty'),
  v.excludes('\0', 'it holds a NUL byte'),
  v.maxBytes(MAX_PROMPT_BYTES, `it is over ${MAX_PROMPT_BYTES} bytes: put the text in a file, and name the file`),
);

export const sandboxKind = v.optional(v.picklist(SANDBOXES, `expected one of ${SANDBOXES.join(', ')}`));

export { command } from '../domain/command';

export const PROMPT_OPTIONS = {
  '--command': "run the text as one of the harness's slash commands or skills",
  '--mode <mode>': 'plan (change nothing), ask (before each edit) or edit (without asking)',
};
export const IMAGE_OPTION = { '--image <path>': 'an image for the model' };

/** A flag that may be given several times. */
export const repeated = v.pipe(
  v.optional(v.union([v.string(), v.array(v.string())]), []),
  v.transform((given) => [given].flat()),
);

export const promptInputs = {
  command: flag,
  mode: v.optional(v.pipe(v.string(), v.toLowerCase(), v.picklist(MODES, expected(listAll([...MODES], 'or'))))),
  image: repeated,
};

/** For what could widen an agent's permissions. */
export function requirePerson(deed: string): void {
  const variable = ['PI_AGENT_NAME', TAG_VARIABLE].find((name) => process.env[name]);
  if (!variable) return;
  throw new Refusal(
    'agent_environment',
    `Only a person may ${deed}, and this is an agent's environment: ${variable} is set.`,
    'Do it in the dashboard, or in a shell of your own.',
  );
}

export function steeringOf(
  input: { command: boolean; mode?: Mode; image: string[] },
  cwd: string,
): { isCommand: boolean; mode?: Mode; images: string[] } {
  if (input.command) requirePerson("run a harness's command");
  if (input.mode && input.mode !== 'plan') requirePerson(`choose ${input.mode} mode`);
  const images = input.image.map((path) => resolve(cwd, expandHome(path)));
  return { isCommand: input.command, mode: input.mode, images };
}

/** It becomes an argument of the harness, which must not take it for a flag. */
export const modelName = v.pipe(v.string(), v.regex(/^[^\s\p{Cc}-]\P{Cc}{0,199}$/u, expected("a model's name")));

export const LIMIT_OPTIONS = {
  '--max-turns <n>': 'stop it when it has run this many turns in all',
  '--max-cost <usd>': 'stop it at the first turn boundary past this cost',
};

export const limitInputs = { maxTurns: v.optional(wholeNumber(1)), maxCost: v.optional(dollars) };

/** Only the limits that were given, so that they can be laid over others. */
export function limitsOf({ maxTurns, maxCost }: Limits): Limits {
  return { ...(maxTurns && { maxTurns }), ...(maxCost && { maxCost }) };
}

/** The input of an action on one agent, or with `--all` on every one. */
export const agentOrAll = { agent: optionalText, all: flag };

export function requireAgentOrAll({ agent, all }: { agent?: string; all: boolean }): void {
  if ((agent === undefined) === all) return;
  throw usageError(all ? 'Give an agent or --all, not both.' : 'An agent is missing.', 'Name one, or use --all.');
}

/** "a, b or c", as they are typed. No help text or input spells out the harnesses. */
export function namesOf(harnesses: Harnesses): string {
  const names = harnesses.map(({ name }) => name);
  return listAll(names, 'or');
}

/** "A, B and C", as their makers write them. */
export function titlesOf(harnesses: Harnesses): string {
  const titles = harnesses.map(({ title }) => title);
  return listAll(titles, 'and');
}

/** The name of one of them, in any letter case. */
export function harnessInput(harnesses: Harnesses): v.GenericSchema<string, Harness['name']> {
  const names = harnesses.map(({ name }) => name);
  return v.pipe(v.string(), v.toLowerCase(), v.picklist(names, expected(namesOf(harnesses))));
}
