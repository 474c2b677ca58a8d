import { join } from 'node:path';
import type { Harness } from '../../core/harness/harness';
import { hookRelay } from '../../core/runtime/sandbox/hook-relay';
import { afterLastOrder, deliver, interruption, watchOrder } from './delivery';
import { CLAUDE_DRIVING } from './driving';
import { folders } from './folders';
import { launch, removeTypes } from './launch';
import { read, write } from './messages';
import { presenceOf } from './presence';
import { CLAUDE_INSTALLER, CLAUDE_MCP, CLAUDE_PERMISSIONS } from './settings';
import { fromCommon, toCommon } from './tools';
import { cut } from './transcript';
import { afterExit, watch } from './watch';

export const claude: Harness = {
  name: 'claude',
  title: 'Claude Code',
  program: { name: 'claude', install: 'npm install -g @anthropic-ai/claude-code', least: '2.1.358' },
  folders,
  installer: CLAUDE_INSTALLER,
  skills: { user: () => join(folders().home, 'skills'), project: '.claude/skills', readsCommon: false },
  mcp: CLAUDE_MCP,
  isParitySource: true,
  localFiles: [
    'CLAUDE.md',
    'CLAUDE.local.md',
    '.mcp.json',
    '.claude/*.{md,json}',
    '.claude/{agents,commands,hooks,output-styles,rules,skills}/**',
  ],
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
  launch,
  transcript: {
    read,
    cut,
    write,
    toCommon,
    fromCommon,
    contextWindow: (model) => (model?.endsWith('[1m]') ? 1_000_000 : 200_000),
  },
  driving: CLAUDE_DRIVING,
  deliver,
  interruption,
  stillAsks(state, answeredAt): boolean {
    const presence = presenceOf(state);
    return presence?.status === 'waiting' && presence.statusUpdatedAt < answeredAt;
  },
  watch(agent, state): Promise<void> {
    watch(agent, state);
    return watchOrder(agent, state);
  },
  afterExit(recording): void {
    afterExit(recording);
    afterLastOrder(recording);
    removeTypes(recording.agent);
  },
};
