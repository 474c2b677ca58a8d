import { spawn } from 'node:child_process';
import { LAUNCHED_VARIABLE } from '../../../core/harness/hooks/table';
import { LAUNCHER } from '../../../core/harness/install/copy';
import { logError } from '../../../data/os/debug-log';
import { connectToChild } from '../../../data/os/rpc';
import { bundlePath } from '../../../data/store/paths';
import { type Hooks, type PluginInput, recordingHooks } from '../plugin';
import type { PluginOptions } from '../protocol';

const RECORDER = 'opencode-recorder.js';

async function server(input: PluginInput, options: PluginOptions = {}): Promise<Hooks> {
  // The plugin that `setup` added stands back for that of a launch.
  if (!options.node && (process.env[LAUNCHED_VARIABLE] ?? '/') === process.env.PI_AGENT_NAME) return {};
  const [program, recorder] = options.node ? [options.node, bundlePath(RECORDER)] : [bundlePath(LAUNCHER), RECORDER];
  const child = spawn(program, [recorder], { stdio: ['pipe', 'pipe', 'ignore'] });
  child.on('error', (error) => logError("starting OpenCode's recorder", error));
  return recordingHooks(input, options, (ours) => connectToChild(child, ours));
}

export = { id: 'mission-control', server };
