import { join } from 'node:path';
import * as v from 'valibot';
import type { Question } from '../../domain/question';
import { listAll } from '../../domain/text';
import { folders, localSettings } from './folders';
import { CLAUDE_MODES } from './modes';

/** Puts into words what Claude Code suggests to allow from now on. What we could not describe is not offered. */

const destination = v.picklist(['session', 'localSettings', 'projectSettings', 'userSettings']);
const RuleSchema = v.object({ toolName: v.string(), ruleContent: v.optional(v.string()) });
const UpdateSchema = v.variant('type', [
  v.object({ type: v.literal('addRules'), behavior: v.literal('allow'), rules: v.array(RuleSchema), destination }),
  v.object({ type: v.literal('addDirectories'), directories: v.array(v.string()), destination }),
  v.object({ type: v.literal('setMode'), mode: v.literal(CLAUDE_MODES.edit), destination: v.literal('session') }),
]);
type Update = v.InferOutput<typeof UpdateSchema>;

export const EDITS = 'file edits and common file commands';

function allowedBy(update: Update): string[] {
  if (update.type === 'setMode') return [`${EDITS} in its folders`];
  if (update.type === 'addDirectories') return update.directories.map((folder) => `access to ${folder}`);
  return update.rules.map(({ toolName, ruleContent }) =>
    ruleContent ? `${toolName}(${ruleContent})` : `every use of ${toolName}`,
  );
}

function reachOf({ type, destination: where }: Update, cwd: string): string {
  if (type === 'setMode') return 'for this agent, until its mode is changed';
  if (where === 'session') return 'for this agent, until its process ends';
  if (where === 'userSettings') return `for good, in every repo: ${folders().settings}`;
  if (where === 'projectSettings') return `for good, in this checkout: ${join(cwd, '.claude/settings.json')}`;
  return `for good, in this repo and all its worktrees: ${localSettings(cwd)}`;
}

export interface Suggestion {
  words: NonNullable<Question['always']>;
  updates: Update[];
}

/** `cwd` is the folder that Claude Code was started in. */
export function suggestionIn(suggested: unknown, cwd: string): Suggestion | undefined {
  const { success, output: updates } = v.safeParse(v.array(UpdateSchema), suggested);
  if (!success || !updates.flatMap(allowedBy).length) return undefined;
  const reaches = [...new Set(updates.map((update) => reachOf(update, cwd)))];
  const allowed = (some: Update[]): string => listAll(some.flatMap(allowedBy), 'and');
  const each = reaches.map((reach) => `${allowed(updates.filter((one) => reachOf(one, cwd) === reach))} ${reach}`);
  return { updates, words: { allows: allowed(updates), lasts: (reaches.length > 1 ? each : reaches).join('; ') } };
}
