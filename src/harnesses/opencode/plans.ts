import { resolve } from 'node:path';
import { queueMessage, withdrawMessage } from '../../core/record/inbox';
import { readText } from '../../data/os/files';
import { isMode } from '../../domain/prompt';
import type { Answer, Asking } from '../../domain/question';
import { AGENTS } from './choice';
import type { Link } from './link';
import { overridesFor } from './permissions';
import { modeOf } from './readings';

/** With this tool a planning OpenCode asks to go on to its agent `build`. */
export const PLAN_TOOL = 'plan_exit';

const MANNERS: Record<string, string> = { edit: 'edit without asking', ask: 'ask before each edit' };

/** Each mode that the user's settings and arguments leave possible. */
function meaningsOf(link: Link): Record<string, string> {
  const { permissions } = link;
  const usual = MANNERS[modeOf(link, AGENTS.edit)];
  const modes = (['edit', 'ask'] as const).filter(
    (mode) => permissions && modeOf(link, AGENTS[mode], overridesFor(permissions, mode)) === mode,
  );
  return {
    allow: `Implement it as your settings say${usual ? `, which is to ${usual}` : ''}`,
    ...Object.fromEntries(modes.map((mode) => [mode, `Implement it, and ${MANNERS[mode]}`])),
    deny: 'Keep planning',
  };
}

/** The tool's question names the plan's file, and does not hold the plan. */
export function planIn(question: string, link: Link): Asking {
  const { cwd, targets } = link.spec();
  const [, path = ''] = /^Plan at (.+) is complete/.exec(question) ?? [];
  const plan = [targets[0]?.path ?? cwd, '/'].map((root) => path && readText(resolve(root, path))).find(Boolean);
  const meanings = meaningsOf(link);
  const [choices, descriptions] = [Object.keys(meanings), Object.values(meanings)];
  const summary = 'Approve its plan?';
  return { kind: 'plan', text: plan || question, summary, tool: null, input: null, choices, descriptions };
}

export function namesMode({ chosen }: Answer): boolean {
  return chosen.some(isMode);
}

/** OpenCode takes other rules only between two prompts. So its own question is declined, and a message goes on. */
export async function implementInMode(link: Link, answer: Answer, decline: () => Promise<unknown>): Promise<void> {
  const id = crypto.randomUUID().slice(0, 8);
  const text = ['The plan is approved. Implement it.', answer.message].filter(Boolean).join('\n\n');
  // First, so that the agent is not idle in between.
  link.record((recording) => queueMessage(recording, { id, text, mode: answer.chosen.find(isMode), urgency: 'now' }));
  try {
    await decline();
  } catch (error) {
    link.record((recording) => withdrawMessage(recording, id));
    throw error;
  }
}
