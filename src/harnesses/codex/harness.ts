import { join } from 'node:path';
import type { Harness, Launch } from '../../core/harness/harness';
import { hooksOfOneRun, LAUNCHED_VARIABLE } from '../../core/harness/hooks/table';
import { hookRelay } from '../../core/runtime/sandbox/hook-relay';
import { bundlePath } from '../../data/store/paths';
import type { Conversation } from '../../domain/checkpoint';
import { deliver, interruption } from './channel';
import { CODEX_HOOKS, settle } from './events';
import { folders } from './folders';
import { CODEX_INSTALLER } from './installer';
import type { PaneLaunch } from './jobs/codex-pane';
import { CODEX_MCP } from './mcp';
import { read } from './messages';
import { modelSettings } from './model-settings';
import { CODEX_PERMISSIONS, CODEX_SHELL_SANDBOX } from './permissions';
import { cut, headerOf, installSession } from './rollout';
import { serverArguments } from './server-arguments';
import { fromCommon, toCommon } from './tools';
import { trustedFlags } from './trust';
import { watch } from './watch';
import { write } from './writing';

function resumption(conversation: Conversation | null): string[] {
  const id =
    conversation && (conversation.origin ? installSession(conversation.file) : headerOf(conversation.file)?.id);
  return id ? ['resume', id] : [];
}

export const codex: Harness = {
  name: 'codex',
  title: 'Codex',
  program: { name: 'codex', install: 'npm install -g @openai/codex', least: '0.177.3' },
  folders,
  installer: CODEX_INSTALLER,
  skills: { user: () => join(folders().home, 'skills'), project: '.codex/skills', readsCommon: true },
  mcp: CODEX_MCP,
  instructionFiles: ['AGENTS.md'],
  permissions: CODEX_PERMISSIONS,
  defaultAttempts: [1, 3],
  sandbox: {
    credentials: ['auth.json'],
    copied: ['AGENTS.md'],
    keyVariables: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
    ...hookRelay('codex'),
  },
  shellSandbox: CODEX_SHELL_SANDBOX,
  reportsCost: false,
  steersItself: false,
  async launch({ agent, spec, prompt, conversation, env: inherited }): Promise<Launch> {
    const hooks = await trustedFlags(hooksOfOneRun(CODEX_HOOKS, spec), spec.cwd, inherited);
    const options = ['-C', spec.cwd, ...(spec.model ? ['--model', spec.model] : [])];
    const argsBut = (flag: string): string[] => spec.args.filter((word) => word !== flag);
    const withOnce = (flag: string): string[] => [...hooks, ...options, flag, ...argsBut(flag)];
    const env = { [LAUNCHED_VARIABLE]: agent.name };
    const session = resumption(conversation);
    if (spec.headless)
      return {
        argv: ['codex', 'exec', ...withOnce('--skip-git-repo-check'), ...session, '-'],
        env,
        input: prompt?.text,
      };
    // Its shared daemon would outlive it, and give our hooks another agent's environment.
    const alone = [...session, ...withOnce('--no-daemon')];
    const text = prompt ? ['--', prompt.text] : [];
    const forServer = serverArguments(spec, session.length > 0);
    if (!forServer) return { argv: ['codex', ...alone, ...text], env };
    const pane: PaneLaunch = {
      root: agent.root,
      name: agent.name,
      server: [...hooks, ...forServer],
      client: [...session, ...options, ...spec.args],
      alone,
    };
    return { argv: [process.execPath, bundlePath('codex-pane.js'), JSON.stringify(pane), ...text], env };
  },
  transcript: {
    read,
    cut,
    write,
    toCommon,
    fromCommon,
    mostPixels: Number.POSITIVE_INFINITY,
    contextWindow: () => modelSettings().model_context_window,
  },
  deliver,
  interruption,
  watch,
  afterExit: settle,
};
