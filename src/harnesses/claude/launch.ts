import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { HarnessRun, Launch } from '../../core/harness/harness';
import { hookOfOneRun, hooksOfOneRun, LAUNCHED_VARIABLE } from '../../core/harness/hooks/table';
import { makeFolder, remove, writePrivate } from '../../data/os/files';
import { type AgentPaths, bundlePath } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import type { Conversation } from '../../domain/checkpoint';
import type { Prompt } from '../../domain/prompt';
import { dropRequests, order } from './channel';
import { CLAUDE_HOOKS } from './events';
import { EXIT } from './input-box';
import { CLAUDE_MODES, withMode } from './modes';
import { envWithoutMod } from './plugin-dirs';
import { whyHooksAreOff } from './settings';
import { hasBegun } from './transcript';

/** With these, which a Claude Code leaves to what it starts, ours would take itself for a part of that session. */
const PARENT_VARIABLES = /^CLAUDE(CODE|_PID|_PROJECT_DIR|_ENV_FILE|_CODE_(ENTRYPOINT|(CHILD|SESSION|STARTER)_\w+))$/;
export const STREAM = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
/** It would run this as a command, or attach the file that it names. */
const INTERPRETED = /^[\s\p{Cf}]*[/!]|(?<!\w)@\S/u;
/** As an argument, a single word such as `update` would be a subcommand, even after `--`. The rest would be tidied. */
const NO_ARGUMENT = /^[\w-]+$|^\s|\s$|(?![\t\n])[\p{Cc}\p{Cf}]/u;
const MOST_ARGUMENT_BYTES = 100_000;

export function withoutParent(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.keys(env).flatMap((name) => (PARENT_VARIABLES.test(name) ? [[name, undefined]] : [])),
  );
}

function pluginFolder(agent: AgentPaths): string {
  return join(agent.home, 'claude-plugin');
}

/** A plugin adds its hooks to all others. `--settings` would displace one that the user passes. */
function writePlugin(agent: AgentPaths, spec: AgentSpec): string {
  const built = (file: string): [string, Buffer] => [file, readFileSync(bundlePath(`claude-plugin/${file}`))];
  const files: [string, string | Buffer][] = [
    ...['.claude-plugin/plugin.json', 'commands/brief.md', 'hooks/mod.js'].map(built),
    ['hooks/hooks.json', JSON.stringify({ modules: ['./mod.js'], hooks: hooksOfOneRun(CLAUDE_HOOKS, spec) })],
    ['report.json', JSON.stringify(hookOfOneRun(CLAUDE_HOOKS, spec))],
  ];
  for (const [file, content] of files) {
    const path = join(pluginFolder(agent), file);
    makeFolder(dirname(path));
    writePrivate(path, content);
  }
  return pluginFolder(agent);
}

/** Claude Code writes over a megabyte of them beside each mod. */
export function removeTypes(agent: AgentPaths): void {
  remove(join(pluginFolder(agent), '.claude-plugin/types'));
}

function resumption(conversation: Conversation | null): string[] {
  if (conversation?.origin) return ['--resume', conversation.file, '--fork-session'];
  return conversation && hasBegun(conversation.file) ? ['--resume', basename(conversation.file, '.jsonl')] : [];
}

/** The last of an option counts. So the user's `--settings` displaces ours, and our mode and model displace theirs. */
function settingsOf({ args, mode, model }: AgentSpec): string[] {
  // Otherwise the check of auto mode decides what runs during a plan, and its dialogs reach no hook.
  const useAutoModeDuringPlan = mode === 'plan' ? false : undefined;
  const settings = JSON.stringify({ useAutoModeDuringPlan, env: envWithoutMod() });
  return [
    ...(settings === '{}' ? [] : ['--settings', settings]),
    ...(mode ? withMode(args, CLAUDE_MODES[mode]) : args),
    ...(model ? ['--model', model] : []),
  ];
}

function headless(argv: string[], { text, isCommand, images = [] }: Prompt): Launch {
  if (isCommand || !(images.length || INTERPRETED.test(text))) return { argv: [...argv, '-p'], input: text };
  const pictures = images.map(({ path, mediaType }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data: readFileSync(path, 'base64') },
  }));
  const message = { role: 'user', content: pictures.length ? [...pictures, { type: 'text', text }] : text };
  // With this mark it takes the text as it is, and still tells the model all that it tells with a typed one.
  const input = `${JSON.stringify({ type: 'user', text_not_typed: true, message })}\n`;
  return { argv: [...argv, '-p', ...STREAM], input };
}

function fitsArgument({ text, images }: Prompt): boolean {
  const isPlain = !images?.length && ![INTERPRETED, NO_ARGUMENT, EXIT].some((pattern) => pattern.test(text));
  return isPlain && Buffer.byteLength(text) <= MOST_ARGUMENT_BYTES;
}

export function launch({ agent, spec, prompt, conversation, env: inherited }: HarnessRun): Launch {
  const cause = whyHooksAreOff(spec, inherited);
  if (cause)
    throw new Error(`claude has its hooks turned off by ${cause}, so it could be neither recorded nor limited`);
  const argv = ['claude', '--plugin-dir', writePlugin(agent, spec), ...resumption(conversation), ...settingsOf(spec)];
  const env = { ...withoutParent(inherited), [LAUNCHED_VARIABLE]: agent.name };
  dropRequests(agent);
  if (!prompt) return { argv, env };
  if (spec.headless) return { ...headless(argv, prompt), env };
  if (fitsArgument(prompt)) return { argv: [...argv, '--', prompt.text], env };
  order(agent, prompt);
  return { argv, env };
}
