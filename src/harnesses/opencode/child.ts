import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { logError } from '../../data/os/debug-log';
import { parseJson } from '../../domain/events';
import type { Report, Tell } from './protocol';

/** Outside a sandbox, the recorder is a child of OpenCode. Each line between them is `[number, value]`. */

export function startRecorder([program = '', ...args]: string[]): Tell {
  const waiting = new Map<number, (reply: unknown) => void>();
  const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] });
  let [count, isGone] = [0, false];
  const letGo = (): void => {
    isGone = true;
    for (const resolve of waiting.values()) resolve(undefined);
  };
  child.on('close', letGo).on('error', (error) => {
    logError("starting OpenCode's recorder", error);
    letGo();
  });
  child.stdin.on('error', (error) => logError("writing to OpenCode's recorder", error));
  createInterface(child.stdout).on('line', (line) => {
    const [number = 0, reply] = [parseJson(line)].flat();
    waiting.get(Number(number))?.(reply ?? undefined);
    waiting.delete(Number(number));
  });
  return (report) =>
    new Promise((resolve) => {
      if (isGone) return resolve(undefined);
      waiting.set(++count, resolve);
      child.stdin.write(`${asLine([count, report])}\n`);
    });
}

/** Some versions of `readline` also end a line at Unicode's two separators. */
export function asLine(value: unknown): string {
  return JSON.stringify(value ?? null).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** The child's side. It ends with OpenCode, or when it has no more to do. */
export function serveParent(recorder: Tell): void {
  // The terminal sends these to OpenCode too, whose last events must still be recorded.
  process.on('SIGINT', () => undefined).on('SIGHUP', () => undefined);
  process.stdout.on('error', () => process.exit());
  createInterface(process.stdin)
    .on('close', () => process.exit())
    .on('line', async (line) => {
      const [number, report]: [number, Report] = JSON.parse(line);
      const reply = await recorder(report);
      const isLast = report.name === 'goodbye' || (report.name === 'hello' && !reply);
      process.stdout.write(`${asLine([number, reply])}\n`, () => isLast && process.exit());
    });
}
