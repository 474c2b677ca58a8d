import type { Offer } from '../../domain/offer';
import { commandIn, type Prompt } from '../../domain/prompt';
import { oneLine } from '../../domain/text';
import { BRIEF } from './mod/protocol';

/** Its other built-in commands open a dialog, change the user's settings, or only show something in the pane. */
const BUILT_IN = new Set([
  ...['compact', 'clear', 'reload-skills'],
  ...['init', 'review', 'code-review', 'security-review', 'simplify', 'verify', 'debug', 'batch', 'loop', 'run'],
  ...['run-skill-generator', 'deep-research', 'dataviz', 'claude-api', 'workflow-authoring', 'plugin-authoring'],
]);

type Command = Offer['commands'][number];

export function runnable(commands: readonly (Command & { isBuiltIn?: boolean })[]): Command[] {
  return commands
    .filter(({ name, isBuiltIn }) => (isBuiltIn ? BUILT_IN.has(name) : name !== BRIEF))
    .map(({ name, description, hint }) => ({ name, description, hint: hint || undefined }));
}

/** Claude Code gives a command no status. But `/compact` prints something only when it has failed. */
export function failureIn({ text }: Prompt, output = ''): string | undefined {
  const hasFailed = commandIn(text)?.name === 'compact' || /^(Unknown (command|skill)|Error\b)/.test(output);
  return (hasFailed && oneLine(output)) || undefined;
}
