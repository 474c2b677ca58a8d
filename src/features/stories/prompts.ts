import { join } from 'node:path';
import { readHumanText } from '../../data/os/human-text';
import type { Checks } from '../../domain/check';
import type { RunStep } from '../../domain/pipeline/run';
import { Refusal } from '../../domain/refusal';
import { fieldsText } from './prd/fields';
import implement from './prompts/implement.md';
import judge from './prompts/judge.md';
import plan from './prompts/plan.md';
import review from './prompts/review.md';
import tests from './prompts/tests.md';

export const PROMPTS = { plan, tests, implement, review, judge };
type PromptName = keyof typeof PROMPTS;
export const PROMPT_NAMES = Object.keys(PROMPTS) as PromptName[];

const IMPLEMENT_CHARACTERS = 8000;
const MAX_TEMPLATE_BYTES = 16_384;
const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;

export function promptPath(root: string, name: PromptName): string {
  return join(root, 'prompts', `${name}.md`);
}

function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name = '']) => name);
}

/** The prompts that the workspace has its own text for. */
export function readOverrides(root: string): Record<string, string> {
  const entries = PROMPT_NAMES.flatMap((name) => {
    const path = promptPath(root, name);
    const text = readHumanText(path, MAX_TEMPLATE_BYTES, 'bad_prompt')?.replace(/\r\n?/g, '\n');
    // A shell makes the file, empty, before `goal prompt NAME > FILE` runs.
    if (!text?.trim()) return [];
    const [known, used] = [placeholdersIn(PROMPTS[name]), placeholdersIn(text)];
    const needed = name === 'plan' ? 'request' : 'story';
    const unknown = used.find((word) => !known.includes(word));
    if (!unknown && used.includes(needed)) return [[name, text]];
    const cause = unknown ? `has the unknown {{${unknown}}}` : `lacks {{${needed}}}`;
    throw new Refusal(
      'bad_prompt',
      `${path} ${cause}.`,
      `It can use: ${known.map((word) => `{{${word}}}`).join(', ')}.`,
    );
  });
  return Object.fromEntries(entries);
}

/** All that the PRD says of the step's story, and of the whole list. */
export function storyText({ story, run }: RunStep): string {
  if (!story) return '';
  const { id, title, description, criteria, extra } = story;
  const parts = [
    `## Story ${id}: ${title}`,
    description !== title && description,
    criteria.length > 0 && `Acceptance criteria:\n${criteria.map((line) => `- ${line}`).join('\n')}`,
    fieldsText(extra),
    run.background && `### About the whole list, of which only this story is asked for\n\n${run.background}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

function commandsText(checks: Checks): string {
  return Object.values(checks)
    .flatMap((command) => (command ? `\`${command}\`` : []))
    .join(', ');
}

/** Fills in one pass, so a placeholder in a story or a diff stays text. */
export function fillPrompt(name: PromptName, step: RunStep, values: Record<string, string> = {}): string {
  const { settings } = step.run;
  const all: Record<string, string> = {
    story: storyText(step),
    commands: commandsText(settings.checks),
    ...values,
  };
  const template = (settings.prompts[name] ?? PROMPTS[name]).replace(/\{\{\s*(\w+)\s*\}\}\n\n/g, (whole, key) =>
    all[key] ? whole : '',
  );
  return template
    .replace(PLACEHOLDER, (_, key) => all[key] ?? '')
    .replaceAll('\0', '')
    .trim();
}

/** Story, criteria and feedback are never cut. `context` is dropped from its end until the prompt fits. */
export function implementPrompt(
  step: RunStep,
  values: Record<string, string>,
  context: [heading: string, text: string][],
): string {
  const sections = context
    .filter(([, text]) => text.trim())
    .map(([heading, text]) => `## ${heading}\n\n${text.trim()}`);
  for (;;) {
    const prompt = fillPrompt('implement', step, { ...values, context: sections.join('\n\n') });
    if (prompt.length <= IMPLEMENT_CHARACTERS || !sections.pop()) return prompt;
  }
}
