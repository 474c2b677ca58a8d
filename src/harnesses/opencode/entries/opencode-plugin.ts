import { LAUNCHED_VARIABLE } from '../../../core/harness/hooks/table';
import { LAUNCHER } from '../../../core/harness/install/copy';
import { bundlePath } from '../../../data/store/paths';
import { startRecorder } from '../child';
import { type Hooks, type PluginInput, recordingHooks } from '../plugin';
import type { PluginOptions } from '../protocol';

const RECORDER = 'opencode-recorder.js';

async function server(input: PluginInput, options: PluginOptions = {}): Promise<Hooks> {
  if (options.node) return recordingHooks(input, options, startRecorder([options.node, bundlePath(RECORDER)]));
  // The plugin that `setup` added stands back for that of a launch.
  if ((process.env[LAUNCHED_VARIABLE] ?? '/') === process.env.PI_AGENT_NAME) return {};
  return recordingHooks(input, options, startRecorder([bundlePath(LAUNCHER), RECORDER]));
}

export = { id: 'mission-control', server };
