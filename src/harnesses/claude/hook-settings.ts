import { join, resolve } from 'node:path';
import * as v from 'valibot';
import { flag } from '../../core/harness/parsing';
import { readText } from '../../data/os/files';
import type { AgentSpec } from '../../domain/agent';
import { parseJson } from '../../domain/events';
import { folders } from './folders';

const MANAGED_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
const SettingsSchema = v.fallback(v.object({ disableAllHooks: flag, allowManagedHooksOnly: flag }), {});

function valueAfter(args: readonly string[], option: string): string | undefined {
  const at = args.findLastIndex((word) => word === option || word.startsWith(`${option}=`));
  return args[at] === option ? args[at + 1] : args[at]?.slice(option.length + 1);
}

/** What keeps Claude Code from running our hooks, if anything does. It says nothing of that itself. */
export function whyHooksAreOff({ args, cwd }: Pick<AgentSpec, 'args' | 'cwd'>): string | undefined {
  const bare = args.find((word) => word === '--bare' || word === '--safe-mode');
  if (bare) return `its argument ${bare}`;
  const managed = join(MANAGED_FOLDER, 'managed-settings.json');
  const given = valueAfter(args, '--settings');
  const isRead = (source: string): boolean => valueAfter(args, '--setting-sources')?.includes(source) ?? true;
  // The first that has the key decides.
  const sources = [
    managed,
    given?.trimStart().startsWith('{') ? given : given && resolve(cwd, given),
    isRead('local') && join(cwd, '.claude/settings.local.json'),
    isRead('project') && join(cwd, '.claude/settings.json'),
    isRead('user') && folders().settings,
  ].flatMap((source) => source || []);
  for (const source of sources) {
    const isInline = source === given && source.trimStart().startsWith('{');
    const settings = v.parse(SettingsSchema, parseJson(isInline ? source : (readText(source) ?? '')));
    if (source === managed && settings.allowManagedHooksOnly) return `allowManagedHooksOnly in ${managed}`;
    if (settings.disableAllHooks === undefined) continue;
    return settings.disableAllHooks ? `disableAllHooks in ${isInline ? '--settings' : source}` : undefined;
  }
  return undefined;
}
