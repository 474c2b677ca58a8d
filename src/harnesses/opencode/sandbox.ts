import * as v from 'valibot';
import type { Relay, SandboxNeeds } from '../../core/harness/harness';
import { connect } from '../../data/os/rpc';
import type { PluginCalls, Tell } from './protocol';
import { makeRecorder } from './recorder';
import { CONFIG_VARIABLE, withPlugin } from './settings';

const ReportSchema = v.object({ name: v.string(), data: v.optional(v.unknown()) });

function relay(cwd: string): Relay {
  let recorder: Tell | undefined;
  return (socket) => {
    const plugin = connect<PluginCalls>(socket, socket, {
      tell(report: unknown): Promise<unknown> {
        const { name, data } = v.parse(ReportSchema, report);
        recorder ??= makeRecorder(process.pid, plugin);
        // What comes from inside must not choose the folder that is recorded.
        return recorder({ name, data: name === 'hello' ? { cwd, isHeadless: true } : data });
      },
    });
  };
}

export const OPENCODE_SANDBOX: SandboxNeeds = {
  credentials: ['auth.json'],
  copied: [],
  keyVariables: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'OPENCODE_API_KEY'],
  variables: (home) => ({
    XDG_CONFIG_HOME: home,
    XDG_STATE_HOME: '/tmp/state',
    [CONFIG_VARIABLE]: withPlugin(undefined, {}),
  }),
  relayBundles: { 'opencode-plugin.js': 'relay-opencode.js' },
  relay,
};
