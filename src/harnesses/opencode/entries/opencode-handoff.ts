import { spawnSync } from 'node:child_process';
import { LAUNCHER } from '../../../core/harness/install/copy';
import { bundlePath } from '../../../data/store/paths';
import { addHiddenText, type Hooks, type NewMessage, type PluginInput } from '../plugin';

const HOOK_MS = 30_000;

/** It does not yield, since OpenCode exits without waiting for the handler of an event. */
function runHook(moment: 'start' | 'stop', cwd: string): string {
  const args = ['cli.js', 'handoff', 'hook', moment, '--harness', 'opencode'];
  return spawnSync(bundlePath(LAUNCHER), args, { cwd, encoding: 'utf8', timeout: HOOK_MS }).stdout ?? '';
}

/** Gives OpenCode the hand-off with a session's first prompt, and saves it whenever OpenCode stops. */
async function server({ directory }: PluginInput): Promise<Hooks> {
  const told = new Set<string | undefined>();
  return {
    async 'chat.message'(_: unknown, output: NewMessage): Promise<void> {
      const content = told.has(output.message.sessionID) ? '' : runHook('start', directory).trim();
      told.add(output.message.sessionID);
      if (content) addHiddenText(output, content);
    },
    async event({ event }: { event: { type: string; properties: { sessionID?: string } } }): Promise<void> {
      if (event.type === 'session.compacted') told.delete(event.properties.sessionID);
      if (event.type === 'session.idle') runHook('stop', directory);
    },
  };
}

export = { id: 'mission-control-handoff', server };
