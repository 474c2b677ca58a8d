import { basename, join } from 'node:path';
import type { Harness, Launch } from '../../core/harness/harness';
import { memoryOf } from '../../core/harness/hooks/memory';
import { hooksOfOneRun, LAUNCHED_VARIABLE } from '../../core/harness/hooks/table';
import { typeInto } from '../../core/harness/typing';
import { hookRelay } from '../../core/runtime/sandbox/hook-relay';
import { makeFolder, writePrivate } from '../../data/os/files';
import { pressKey } from '../../data/os/tmux';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import type { Conversation } from '../../domain/checkpoint';
import { CLAUDE_HOOKS } from './events';
import { folders } from './folders';
import { asText, INPUT_BOX } from './input-box';
import { read, write } from './messages';
import { isAtRest, presenceOf } from './presence';
import { CLAUDE_INSTALLER, CLAUDE_MCP, CLAUDE_PERMISSIONS, whyHooksAreOff } from './settings';
import { fromCommon, toCommon } from './tools';
import { cut, hasBegun } from './transcript';
import { afterExit, watch } from './watch';

/** With these, which a Claude Code leaves to what it starts, ours would take itself for a part of that session. */
const PARENT_VARIABLES = /^CLAUDE(CODE|_PID|_PROJECT_DIR|_ENV_FILE|_CODE_(ENTRYPOINT|(CHILD|SESSION|STARTER)_\w+))$/;

/** A plugin adds its hooks to all others. `--settings` would displace one that the user passes. */
function writePlugin(agent: AgentPaths, spec: AgentSpec): string {
  const folder = join(agent.home, 'claude-plugin');
  const write = (name: string, file: string, value: object): void =>
    writePrivate(join(makeFolder(join(folder, name)), file), JSON.stringify(value));
  write('.claude-plugin', 'plugin.json', { name: 'mission-control' });
  write('hooks', 'hooks.json', { hooks: hooksOfOneRun(CLAUDE_HOOKS, spec) });
  return folder;
}

function resumption(conversation: Conversation | null): string[] {
  if (conversation?.origin) return ['--resume', conversation.file, '--fork-session'];
  return conversation && hasBegun(conversation.file) ? ['--resume', basename(conversation.file, '.jsonl')] : [];
}

export const claude: Harness = {
  name: 'claude',
  title: 'Claude Code',
  program: { name: 'claude', install: 'npm install -g @anthropic-ai/claude-code', least: '2.1.358' },
  folders,
  installer: CLAUDE_INSTALLER,
  skills: { user: () => join(folders().home, 'skills'), project: '.claude/skills', readsCommon: false },
  mcp: CLAUDE_MCP,
  isParitySource: true,
  instructionFiles: ['CLAUDE.md', '.claude/CLAUDE.md'],
  shortTitle: 'CC',
  permissions: CLAUDE_PERMISSIONS,
  defaultAttempts: [2],
  sandbox: {
    credentials: ['.credentials.json'],
    copied: ['CLAUDE.md'],
    keyVariables: ['ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'],
    ...hookRelay('claude'),
  },
  reportsCost: false,
  steersItself: false,
  launch({ agent, spec, prompt, conversation, env: inherited }): Launch {
    const cause = whyHooksAreOff(spec, inherited);
    if (cause)
      throw new Error(`claude has its hooks turned off by ${cause}, so it could be neither recorded nor limited`);
    const model = spec.model ? ['--model', spec.model] : [];
    const plugin = ['--plugin-dir', writePlugin(agent, spec)];
    const argv = ['claude', ...plugin, ...resumption(conversation), ...model, ...spec.args];
    const unset = Object.keys(inherited).filter((name) => PARENT_VARIABLES.test(name));
    const env = { ...Object.fromEntries(unset.map((name) => [name, undefined])), [LAUNCHED_VARIABLE]: agent.name };
    if (spec.headless) return { argv: [...argv, '-p'], env, input: prompt?.text.replace(/^\//, ' /') };
    // Even after `--`, a single word such as `update` would be a subcommand.
    return { argv: prompt ? [...argv, '--', asText(prompt.text).replace(/^[\w-]+$/, '$& ')] : argv, env };
  },
  transcript: {
    read,
    cut,
    write,
    toCommon,
    fromCommon,
    contextWindow: (model) => (model?.endsWith('[1m]') ? 1_000_000 : 200_000),
  },
  async deliver(delivery): Promise<void> {
    const { state } = delivery;
    const presence = presenceOf(state);
    if (state.process?.claimed && (!presence || isAtRest(presence))) await typeInto(INPUT_BOX, delivery);
  },
  interruption(_, state): (() => void) | undefined {
    const { pane, oneShot } = state.launch;
    // Before the model has answered, Esc would put the prompt back in the input box.
    const isInTool = Object.values(memoryOf(state).calls).some(Boolean);
    return pane && !oneShot && isInTool ? () => pressKey(pane, 'Escape') : undefined;
  },
  stillAsks(state, answeredAt): boolean {
    const presence = presenceOf(state);
    return presence?.status === 'waiting' && presence.statusUpdatedAt < answeredAt;
  },
  watch,
  afterExit,
};
