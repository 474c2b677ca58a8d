import { join } from 'node:path';
import { readState } from '../../core/fleet/state';
import type { Harness, HarnessRun, Launch } from '../../core/harness/harness';
import { LAUNCHED_VARIABLE } from '../../core/harness/hooks/table';
import { pluginEntries } from '../../core/harness/install/plugin-entries';
import { readTimeline } from '../../data/store/audit-tail';
import { commandIn } from '../../domain/prompt';
import { choiceOf, splitArguments } from './choice';
import { OPENCODE_DRIVING } from './driving';
import { configFolder, folders } from './folders';
import { importSession } from './importing';
import { OPENCODE_MCP } from './mcp';
import { cut, read, write } from './messages';
import { COMPACT_COMMAND, type PluginOptions } from './protocol';
import { OPENCODE_SANDBOX } from './sandbox';
import { NOTHING_TO_COMPACT, sessionAt } from './session';
import { allSettings, CONFIG_VARIABLE, contextWindow, modelNamed, settingsFailure, withPlugin } from './settings';
import { fromCommon, toCommon } from './tools';

const TESTED_VERSION = '1.19.5';
const DENIAL = /rejected permission|a rule which prevents you|unavailable tool/;

async function launch(run: HarnessRun): Promise<Launch> {
  const { agent, spec, prompt, conversation } = run;
  const choice = choiceOf(spec, readState(agent));
  const command = prompt?.isCommand ? commandIn(prompt.text) : undefined;
  if (choice.model && !modelNamed(choice.model))
    throw new Error(
      `OpenCode names a model as PROVIDER/ID, and ${choice.model} has no provider. See \`opencode models\``,
    );
  if (command?.name === 'compact' && !conversation) throw new Error(NOTHING_TO_COMPACT);
  // Its terminal must show a session from the start, since our first message does not pass through it.
  const needsImport = conversation ? conversation.origin !== undefined : !spec.headless;
  const session = needsImport ? await importSession(run, TESTED_VERSION) : sessionAt(conversation);
  const args = [...(session ? ['--session', session] : [`--title=${agent.name}`]), ...splitArguments(spec.args).others];
  const options: PluginOptions = { node: process.execPath, session };
  const settings = withPlugin(run.env[CONFIG_VARIABLE], options);
  // In a pane, our plugin sets the agent and the model.
  const chosen = [
    ...(choice.agent ? [`--agent=${choice.agent}`] : []),
    ...(choice.model ? [`--model=${choice.model}`] : []),
    ...(command ? [`--command=${command.name === 'compact' ? COMPACT_COMMAND : command.name}`] : []),
  ];
  return {
    argv: ['opencode', ...(spec.headless ? ['run', ...chosen] : []), ...args],
    env: { [CONFIG_VARIABLE]: settings, [LAUNCHED_VARIABLE]: agent.name },
    input: command ? command.args : prompt?.text,
  };
}

function forbidsEdits({ permission }: Record<string, unknown>): boolean {
  return /^"(ask|deny)"|"edit":"(ask|deny)"/.test(JSON.stringify(permission) ?? '');
}

export const opencode: Harness = {
  name: 'opencode',
  title: 'OpenCode',
  program: { name: 'opencode', install: 'npm install -g opencode-ai', least: TESTED_VERSION },
  folders,
  installer: {
    file: () => folders().settings,
    ...pluginEntries('plugin', { recording: 'opencode-plugin.js', handoff: 'opencode-handoff.js' }),
    obstacles: () => (process.env.OPENCODE_PURE ? [['OPENCODE_PURE turns all plugins off.', 'Unset it.']] : []),
  },
  skills: {
    user: () => join(configFolder(), 'skills'),
    project: '.opencode/skills',
    readsCommon: true,
    borrowed: '.claude/skills',
  },
  mcp: OPENCODE_MCP,
  isInParityOnlyIfInstalled: true,
  localFiles: ['opencode.{json,jsonc}', '.opencode/**'],
  instructionFiles: ['AGENTS.md', 'CLAUDE.md'],
  permissions: {
    grant: ['--auto'],
    setting: '"permission": {"edit": "allow"} in its opencode.json',
    seemsReadOnly: (args, project) =>
      /--agent[ =]plan\b/.test(args) || (!args.includes('--auto') && allSettings(project).some(forbidsEdits)),
    wasDenied: (agent, seemsReadOnly) =>
      seemsReadOnly ||
      readTimeline(agent.audit).turns.some(({ tools }) => tools.some(({ message }) => DENIAL.test(message ?? ''))),
  },
  sandbox: OPENCODE_SANDBOX,
  reportsCost: true,
  steersItself: true,
  launch,
  rewordFailure: settingsFailure,
  driving: OPENCODE_DRIVING,
  // Our recorder sees the message, and ends the work. A headless OpenCode would exit instead.
  interruption: (_, { launch }) => (launch.oneShot ? undefined : () => undefined),
  transcript: { read, cut, write, toCommon, fromCommon, contextWindow, hasNoFile: true },
};
