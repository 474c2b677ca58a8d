import { join } from 'node:path';
import type { Harness, Launch } from '../../core/harness/harness';
import { bundlePath } from '../../data/store/paths';
import { CLOSING } from './built-ins';
import { PI_DRIVING } from './driving';
import { folders } from './folders';
import { cut, read, write } from './messages';
import { inputOf } from './prompts';
import { PI_SANDBOX } from './sandbox';
import { contextWindow, PI_INSTALLER, PI_MCP } from './settings';
import { fromCommon, toCommon } from './tools';

export const pi: Harness = {
  name: 'pi',
  title: 'pi',
  program: { name: 'pi', install: 'npm install -g @earendil-works/pi-coding-agent', least: '0.73.1' },
  folders,
  installer: PI_INSTALLER,
  skills: { user: () => join(folders().home, 'skills'), project: '.pi/skills', readsCommon: true },
  mcp: PI_MCP,
  localFiles: ['.pi/{settings.json,*.md}', '.pi/{extensions,prompts,skills}/**'],
  instructionFiles: ['CLAUDE.md', 'AGENTS.md'],
  shortTitle: 'Pi',
  permissions: {
    grant: ['--tools', 'read,bash,edit,write'],
    setting: 'no --tools or --no-tools at all',
    seemsReadOnly: (args) => /--no-tools|--tools[ =](?!\S*(edit|write|bash))/.test(args),
    wasDenied: (_, seemsReadOnly) => seemsReadOnly,
  },
  sandbox: PI_SANDBOX,
  driving: PI_DRIVING,
  reportsCost: true,
  steersItself: true,
  rewindsItself: true,
  launch({ spec, prompt, conversation }): Launch {
    // `--session` on a copy would work in the folder that its header names, so a cut is forked.
    const session = conversation ? [conversation.origin ? '--fork' : '--session', conversation.file] : [];
    const model = spec.model ? ['--model', spec.model] : [];
    const argv = ['pi', '-e', bundlePath('pi-extension.js'), ...session, ...spec.args, ...model];
    if (!spec.headless) return { argv };
    // pi joins its first message to its standard input.
    return { argv: [...argv, '-p', ...(prompt?.isCommand ? ['', CLOSING] : [])], input: prompt && inputOf(prompt) };
  },
  // Our extension sees the message, and ends the work. A headless pi would exit instead.
  interruption: (_, { launch }) => (launch.oneShot ? undefined : () => undefined),
  transcript: { read, cut, write, toCommon, fromCommon, contextWindow },
};
