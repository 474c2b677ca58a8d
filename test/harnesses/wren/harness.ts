import { join } from 'node:path';
import { findFolders } from '../../../src/core/harness/folders';
import type { Harness } from '../../../src/core/harness/harness';
import { hookParts, withHooks } from '../../../src/core/harness/install/hook-entries';
import { parseServer } from '../../../src/core/harness/mcp';
import { bundlePath } from '../../../src/data/store/paths';
import { adapter } from './hook';

const folders = () => findFolders('WREN_HOME', '~/.wren', 'wren.json');

/** A made-up harness, whose program is the bundle of `entries/wren-agent.ts`. */
export const wren: Harness = {
  name: 'wren',
  title: 'Wren CLI',
  program: { name: 'wren', install: 'npm install -g wren', least: '1.0' },
  folders,
  installer: {
    file: () => folders().settings,
    partsIn: hookParts,
    edit: (settings, parts) => ({ entries: withHooks(settings, adapter, parts), others: [], remarks: [] }),
    obstacles: () => [],
  },
  skills: { user: () => join(folders().home, 'abilities'), project: '.wren/abilities', readsCommon: false },
  mcp: {
    userFile: () => folders().settings,
    projectFile: 'wren.json',
    key: 'tools',
    parse: ({ run: [command, ...args] }) => parseServer({ command, args }),
    format: ({ command, args }) => ({ run: [command, ...args] }),
    whyUnsupported: (_, { url }) => url && 'it runs only programs',
  },
  instructionFiles: ['WREN.md'],
  shortTitle: 'Wr',
  permissions: {
    grant: ['--may-edit'],
    setting: 'edits in its wren.json',
    seemsReadOnly: (args) => !args.includes('--may-edit'),
    wasDenied: (_, seemsReadOnly) => seemsReadOnly,
  },
  defaultAttempts: [4],
  reportsCost: true,
  steersItself: false,
  launch: ({ prompt }) => ({ argv: [process.execPath, bundlePath('wren-agent.js')], input: prompt?.text }),
  transcript: {
    read: () => [],
    cut: (lines) => lines,
    write: (messages) => messages.map((message) => JSON.stringify(message)),
    toCommon: () => undefined,
    fromCommon: () => undefined,
    contextWindow: () => 100_000,
  },
};
