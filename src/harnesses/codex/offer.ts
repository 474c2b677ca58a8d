import * as v from 'valibot';
import type { AgentSpec } from '../../domain/agent';
import type { Offer } from '../../domain/offer';
import { commandIn, type Prompt } from '../../domain/prompt';
import { type ServerCall, withOwnServer } from './app-server';
import { settingsFor } from './arguments';
import { inline } from './trust';

/** Codex's commands, skills and models. It runs a skill wherever a text has `$NAME`, which only a command may do. */

const BUILT_IN = [
  { name: 'compact', description: 'Summarize the conversation, to free the context' },
  { name: 'clear', description: 'Start a new conversation' },
];

const SkillSchema = v.object({ name: v.string(), description: v.string(), path: v.string(), enabled: v.boolean() });
type Skill = v.InferOutput<typeof SkillSchema>;
const SkillsSchema = v.object({ data: v.array(v.object({ skills: v.array(SkillSchema) })) });
const ModelSchema = v.object({
  model: v.string(),
  displayName: v.string(),
  isDefault: v.boolean(),
  inputModalities: v.array(v.string()),
});

async function skillsOf(call: ServerCall): Promise<Skill[]> {
  const { data } = v.parse(SkillsSchema, await call('skills/list', { forceReload: true }));
  return data.flatMap(({ skills }) => skills).filter(({ enabled }) => enabled);
}

export async function modelsOf(call: ServerCall): Promise<v.InferOutput<typeof ModelSchema>[]> {
  return v.parse(v.object({ data: v.array(ModelSchema) }), await call('model/list', { limit: 1000 })).data;
}

export async function offerOf(call: ServerCall): Promise<Offer> {
  const [skills, models] = await Promise.all([skillsOf(call), modelsOf(call)]);
  const all = [...BUILT_IN, ...skills.map(({ name, description }) => ({ name, description }))];
  return {
    commands: all.filter(({ name }, at) => !/\s/.test(name) && all.findIndex((other) => other.name === name) === at),
    models: models.map(({ model, displayName }) => ({ id: model, title: displayName })),
  };
}

/** The name of the command that a prompt runs. */
export function commandOf({ isCommand, text }: Prompt): string | undefined {
  return isCommand ? commandIn(text)?.name : undefined;
}

export function isBuiltIn(prompt: Prompt): boolean {
  return BUILT_IN.some(({ name }) => name === commandOf(prompt));
}

/** The text for the model, in which a skill has Codex's own form. */
export function textOf({ isCommand, text }: Prompt): string {
  return isCommand ? text.trim().replace('/', '$') : text;
}

function mayNameSkill(text: string): boolean {
  return /\$[\w-]/.test(text);
}

async function skillsNamedIn(call: ServerCall, text: string): Promise<Skill[]> {
  if (!mayNameSkill(text)) return [];
  // A link to its file runs a skill under any name.
  return (await skillsOf(call)).filter(({ name, path }) => text.includes(`$${name}`) || text.includes(path));
}

/** A turn's input for a text that must run no skill. */
export async function textInput(call: ServerCall, text: string): Promise<object[]> {
  return [
    // A link to a skill's file counts only within one part.
    ...text
      .split(/(?<=\[\$[\w:-]+\])(?=\s*\((?:skill:|[^)]*skill\.md))/i)
      .map((part) => ({ type: 'text', text: part })),
    // Codex passes over a name that comes with a path, also where that path has no skill.
    ...(await skillsNamedIn(call, text)).map(({ name }) => ({ type: 'skill', name, path: '/dev/null' })),
  ];
}

export async function inputOf(call: ServerCall, prompt: Prompt): Promise<object[]> {
  const images = (prompt.images ?? []).map(({ path }) => ({ type: 'localImage', path }));
  const name = commandOf(prompt);
  if (!name) return [...images, ...(await textInput(call, prompt.text))];
  const skill = (await skillsOf(call)).find((known) => known.name === name);
  if (!skill) throw new Error(`Codex has no skill ${name} any more.`);
  return [...images, { type: 'text', text: textOf(prompt) }, { type: 'skill', name, path: skill.path }];
}

/** The skills that a text which is no command would run in an agent that has no app-server. */
export async function straySkills(prompt: Prompt, { args, cwd }: AgentSpec, env = process.env): Promise<Skill[]> {
  if (prompt.isCommand || !mayNameSkill(prompt.text)) return [];
  return withOwnServer(settingsFor(args, cwd).flags, { cwd, env }, ({ call }) => skillsNamedIn(call, prompt.text));
}

/** The text for a Codex that runs alone in a pane. There, only a space keeps what no person typed from running a skill. */
export async function aloneText(prompt: Prompt, spec: AgentSpec): Promise<string> {
  const skills = prompt.cause ? await straySkills(prompt, spec) : [];
  const unlinked = skills.length ? textOf(prompt).replace(/\[\$(?=[\w:-]+\])/g, '$& ') : textOf(prompt);
  return skills.reduce((text, { name }) => text.replaceAll(`$${name}`, () => `$ ${name}`), unlinked);
}

/** Flags that turn these skills off for one run. */
export function flagsAgainst(skills: Skill[]): string[] {
  return skills.length ? ['-c', `skills.config=${inline(skills.map(({ name }) => ({ name, enabled: false })))}`] : [];
}
