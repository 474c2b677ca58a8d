import { createRequire } from 'node:module';
import * as v from 'valibot';
import { orLog } from '../../data/os/debug-log';
import { realPath } from '../../data/os/files';
import { commandIn } from '../../domain/prompt';
import { listen, type Pi } from './api';
import { type Link, record } from './link';

/** pi catches what an extension's command throws, and tells only its own screen. So we listen where it does that. */

interface Runner {
  emitError(report: unknown): void;
}

const ReportSchema = v.object({ extensionPath: v.string(), error: v.string() });

/** pi lends its exports only to an extension that it compiles. They lie beside its program. */
function runnerPrototype(): Runner {
  return createRequire(realPath(process.argv[1] ?? ''))('./index.js').ExtensionRunner.prototype;
}

/** Calls `fail` if the command in `text` throws. Returns the undoing. */
export function onCommandFailure(text: string, fail: (error: string) => void): () => void {
  const runner = orLog("finding pi's exports", runnerPrototype);
  const original = runner?.emitError;
  if (!runner || !original) return () => undefined;
  runner.emitError = function (this: Runner, report): void {
    if (v.is(ReportSchema, report) && report.extensionPath === `command:${commandIn(text)?.name}`) fail(report.error);
    original.call(this, report);
  };
  return () => {
    runner.emitError = original;
  };
}

/** A headless pi reads its command itself, as soon as it has started. */
export function watchHeadlessCommand(pi: Pi, link: Link, fail: (error: string) => void): void {
  listen(pi, 'session_start', (_, { hasUI }) => {
    const prompt = hasUI ? undefined : record(link, ({ state }) => state.inbox.prompt);
    if (prompt?.isCommand) onCommandFailure(prompt.text, fail);
  });
}
