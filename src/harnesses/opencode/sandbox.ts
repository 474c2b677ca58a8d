import * as v from 'valibot';
import type { Relay, SandboxNeeds } from '../../core/harness/sandbox-needs';
import { waitUntil } from '../../data/os/waiting';
import { parseJson } from '../../domain/events';
import { asLine } from './child';
import { makeRecorder } from './recorder';
import { CONFIG_VARIABLE, withPlugin } from './settings';

const RelayedSchema = v.object({ name: v.string(), data: v.optional(v.unknown()), number: v.number() });
const LOST_MS = 5000;

function relay(cwd: string): Relay {
  const recorder = makeRecorder(process.pid);
  let next = 0;
  return async (line) => {
    const { name, data, number } = v.parse(RelayedSchema, parseJson(line));
    // Each report has a connection of its own, so a short one can overtake a long one.
    await waitUntil(() => number <= next, LOST_MS, 2);
    next = Math.max(next, number + 1);
    // What comes from inside must not choose the folder that is recorded.
    return asLine(await recorder({ name, data: name === 'hello' ? { cwd, isHeadless: true } : data }));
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
