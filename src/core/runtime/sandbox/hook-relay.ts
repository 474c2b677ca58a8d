import { spawn } from 'node:child_process';
import { text as readAll } from 'node:stream/consumers';
import * as v from 'valibot';
import { logError } from '../../../data/os/debug-log';
import { realPath } from '../../../data/os/files';
import { bundlePath } from '../../../data/store/paths';
import { isAtOrUnder } from '../../../domain/checkpoint';
import type { SandboxNeeds } from '../../harness/harness';
import { text } from '../../harness/parsing';
import { eventRelay } from './relay';

const HookSchema = v.looseObject({ transcript_path: text, agent_transcript_path: text });

/** The recorder copies transcripts, so a path from inside a sandbox counts only if the sandbox could read it too. */
export function pathInside(home: string, path: string | undefined): string | undefined {
  return path && isAtOrUnder(realPath(path), realPath(home)) ? path : undefined;
}

/** For a harness that is recorded through hooks. The real hook runs outside, and takes this process for the harness. */
export function hookRelay(harness: string): Pick<SandboxNeeds, 'relayBundles' | 'relay'> {
  return {
    relayBundles: { 'hook.js': 'relay-hook.js' },
    relay: (_, home) =>
      eventRelay(async (event, signal) => {
        const payload = v.parse(HookSchema, event);
        for (const key of ['transcript_path', 'agent_transcript_path'] as const)
          payload[key] = pathInside(home, payload[key]);
        const args = [bundlePath('hook.js'), harness, 'launched'];
        const hook = spawn(process.execPath, args, { signal, stdio: ['pipe', 'pipe', 'ignore'] });
        const report = (error: unknown): void => logError('relaying a hook', error);
        hook.on('error', report);
        hook.stdin.on('error', report).end(JSON.stringify(payload));
        return readAll(hook.stdout);
      }),
  };
}
