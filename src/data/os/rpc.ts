import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { type BirpcReturn, createBirpc } from 'birpc';
import * as v from 'valibot';
import { parseJson } from '../../domain/events';
import { logError } from './debug-log';

/**
 * Calls between two of our processes, in both directions, as lines of JSON. So a call takes one value of plain data and
 * gives one. It has no time limit, and it is rejected once the other side is gone.
 */
export type Peer<Calls extends object> = BirpcReturn<Calls, object>;

/** As birpc names them: a question, with its method and arguments, or an answer, with its result or error. */
const PacketSchema = v.variant('t', [
  v.object({ t: v.literal('q'), i: v.optional(v.string()), m: v.string(), a: v.array(v.unknown()) }),
  v.object({
    t: v.literal('s'),
    i: v.string(),
    r: v.optional(v.unknown()),
    e: v.optional(
      v.pipe(
        v.string(),
        v.transform((text) => new Error(text)),
      ),
    ),
  }),
]);

/** Some versions of `readline` also end a line at Unicode's two separators. */
function lineOf(packet: { e?: unknown }): string {
  const json = JSON.stringify({ ...packet, e: packet.e && String(packet.e) });
  return `${json.replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`)}\n`;
}

/** Answers the calls in `ours`, and gives the other side's. `input` closes when that side is gone. */
export function connect<Theirs extends object>(input: Readable, output: Writable, ours: object): Peer<Theirs> {
  const report = (error: unknown): void => logError('talking to another process of ours', error);
  const lines = createInterface({ input }).on('error', report);
  const peer = createBirpc<Theirs, object>(ours, {
    post: (packet) => output.write(lineOf(packet)),
    on(receive): void {
      lines.on('line', (line) => {
        const json = parseJson(line);
        const packet = v.safeParse(PacketSchema, json);
        if (packet.success) receive(packet.output);
        // Another build would wait for ever for its answer. Plain text is only some wrapper's noise.
        else if (json) input.destroy();
      });
    },
    // A sandbox may ask for any name.
    resolver: (name, call) => (Object.hasOwn(ours, name) ? call : undefined),
    onFunctionError: (error, name) => logError(`answering a call of ${name}`, error),
    timeout: -1,
  });
  input.on('close', () => peer.$close());
  output.on('error', report);
  return peer;
}

/** The child must have been started with pipes for its standard input and output. */
export function connectToChild<Theirs extends object>(child: ChildProcess, ours: object = {}): Peer<Theirs> {
  if (!child.stdin || !child.stdout) throw new Error('A process of ours could not be started.');
  const peer = connect<Theirs>(child.stdout, child.stdin, ours);
  for (const end of ['error', 'close']) child.on(end, () => peer.$close());
  return peer;
}

export function connectToParent<Theirs extends object>(ours: object): Peer<Theirs> {
  return connect(process.stdin, process.stdout, ours);
}

/** The child's input closes, and its answers are heard no more. */
export function hangUp(child: ChildProcess): void {
  child.stdin?.end();
  child.stdout?.destroy();
}
