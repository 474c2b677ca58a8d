import { join } from 'node:path';
import type { Harness } from '../../core/harness/harness';
import { hookRelay } from '../../core/runtime/sandbox/hook-relay';
import { deliver, interruption } from './channel';
import { CODEX_DRIVING } from './driving';
import { settle } from './events';
import { folders } from './folders';
import { CODEX_INSTALLER } from './installer';
import { launch } from './launch';
import { CODEX_MCP } from './mcp';
import { read } from './messages';
import { modelSettings } from './model-settings';
import { CODEX_PERMISSIONS, CODEX_SHELL_SANDBOX } from './permissions';
import { cut } from './rollout';
import { fromCommon, toCommon } from './tools';
import { watch } from './watch';
import { write } from './writing';

export const codex: Harness = {
  name: 'codex',
  title: 'Codex',
  program: { name: 'codex', install: 'npm install -g @openai/codex', least: '0.177.3' },
  folders,
  installer: CODEX_INSTALLER,
  skills: { user: () => join(folders().home, 'skills'), project: '.codex/skills', readsCommon: true },
  mcp: CODEX_MCP,
  localFiles: [
    'AGENTS.md',
    'AGENTS.override.md',
    '.codex/{config.toml,hooks.json}',
    '.codex/{agents,hooks,rules,skills}/**',
    '.agents/skills/**',
  ],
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
  launch,
  driving: CODEX_DRIVING,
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
