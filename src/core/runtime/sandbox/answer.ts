import { spawn } from 'node:child_process';
import { text as readAll } from 'node:stream/consumers';
import * as v from 'valibot';
import { realPath } from '../../../data/os/files';
import { bundlePath } from '../../../data/store/paths';
import { isAtOrUnder } from '../../../domain/checkpoint';
import { parseJson } from '../../../domain/events';
import type { Pi, PiContext } from '../../../harnesses/pi/api';
import { recordEvents } from '../../../harnesses/pi/events';
import { text } from '../hooks/payload';
import type { PiReply } from './relay';

/** Records one line that came out of a sandbox, and gives what goes back. `gone` fires when nobody waits any more. */
export type Answer = (line: string, gone: AbortSignal) => Promise<string>;

const PiRequestSchema = v.object({ name: text, event: v.optional(v.unknown()), file: text, leaf: text });
const HookSchema = v.looseObject({ transcript_path: text, agent_transcript_path: text });

/** The recorder copies transcripts, and must not be sent for a file that the sandbox cannot read. */
function inside(home: string, path: string | undefined): string | undefined {
  return path && isAtOrUnder(realPath(path), realPath(home)) ? path : undefined;
}

/** Runs the real hook. It takes its parent, which is this process, for the harness. */
export function hookAnswers(harness: string, home: string): Answer {
  return async (line, signal) => {
    const payload = v.parse(HookSchema, parseJson(line));
    for (const key of ['transcript_path', 'agent_transcript_path'] as const) payload[key] = inside(home, payload[key]);
    const args = [bundlePath('hook.js'), harness, 'launched'];
    const hook = spawn(process.execPath, args, { signal, stdio: ['pipe', 'pipe', 'ignore'] });
    hook.on('error', () => undefined);
    hook.stdin.on('error', () => undefined).end(JSON.stringify(payload));
    return readAll(hook.stdout);
  };
}

/** Runs the real extension's recording, on as much of pi as a headless run needs. */
export function piAnswers(cwd: string, home: string): Answer {
  const handlers = new Map<string, Parameters<Pi['on']>[1]>();
  const messages: NonNullable<PiReply['messages']> = [];
  let latest: v.InferOutput<typeof PiRequestSchema> = {};
  const pi: Pick<Pi, 'on' | 'sendMessage'> = {
    on: (name, handler) => handlers.set(name, handler),
    sendMessage: (message) => messages.push(message),
  };
  recordEvents(pi as Pi, {});
  const sessionManager = { getSessionFile: () => inside(home, latest.file), getLeafId: () => latest.leaf ?? null };
  return async (line, signal) => {
    latest = v.parse(PiRequestSchema, parseJson(line));
    const context = { cwd, hasUI: false, signal, sessionManager } as PiContext;
    const result = await handlers.get(latest.name ?? '')?.(latest.event, context);
    return JSON.stringify({ events: [...handlers.keys()], result, messages: messages.splice(0) } satisfies PiReply);
  };
}
