import { connectToHost } from '../../../core/runtime/sandbox/relay';
import { type PluginInput, recordingHooks } from '../plugin';

/** Inside a sandbox this takes the place of our plugin, and reaches the recorder through the relay's socket. */
export = { id: 'mission-control', server: (input: PluginInput) => recordingHooks(input, {}, connectToHost) };
