import { createInterface } from 'node:readline/promises';
import type { Action, Result } from '../actions/action';
import { logError } from '../data/os/debug-log';
import { runAtTerminal } from '../data/os/terminal-command';
import { type Plan, planText } from '../domain/plan';
import { errorCode, problemOf } from '../domain/refusal';
import type { TerminalCommand, TerminalEnd } from '../domain/terminal-command';
import { oneLine, printable } from '../domain/text';

const CLEAR_LINE = '\r\u001b[K';
let showsProgress = false;

export function showProgress(text: string): void {
  if (!process.stderr.isTTY) return;
  showsProgress = true;
  process.stderr.write(`${CLEAR_LINE}${oneLine(text, (process.stderr.columns || 80) - 2)}`);
}

function write(stream: NodeJS.WriteStream, text: string): void {
  if (showsProgress) process.stderr.write(CLEAR_LINE);
  showsProgress = false;
  if (text) stream.write(`${text}\n`);
}

export function lendTerminal(command: TerminalCommand): Promise<TerminalEnd> {
  write(process.stderr, '');
  return runAtTerminal(command);
}

function printJson(value: unknown): void {
  // JSON leaves C1 controls as they are, and a terminal would obey them.
  const escaped = (character: string): string => `\\u00${character.charCodeAt(0).toString(16)}`;
  write(process.stdout, JSON.stringify(value).replace(/[\u007f-\u009f]/g, escaped));
}

export function printResult(action: Action, result: Result, json: boolean): void {
  const { next = [], data, bytes } = result;
  if (result.failed) process.exitCode = 1;
  if (json)
    printJson(
      action.effect === 'reads' ? (data ?? { message: result.message }) : { message: result.message, ...data, next },
    );
  else if (bytes && !process.stdout.isTTY) process.stdout.write(bytes);
  else {
    write(process.stdout, printable(result.message));
    if (process.stdout.isTTY) write(process.stdout, next.map((line) => `  next: ${printable(line)}`).join('\n'));
  }
}

export function printPlan(plan: Plan, json: boolean): void {
  const { data, ...shown } = plan;
  if (json) printJson({ dryRun: true, ...data, plan: shown, next: [] });
  else write(process.stdout, printable(planText(plan)));
}

export function printError(error: unknown, json: boolean): void {
  const problem = problemOf(error);
  // A usage error quotes what was typed, which may be a prompt.
  if (problem.code !== 'usage') logError('running a command', error);
  process.exitCode = problem.code === 'usage' ? 2 : 1;
  if (json) printJson({ error: problem });
  else write(process.stderr, printable(`mission-control: ${problem.message}\n${problem.hint}`.trim()));
}

/** On standard error, so that what a program reads stays the same. */
export function showWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) write(process.stderr, printable(`Warning: ${warning}`));
}

export function showPlan(plan: Plan): void {
  write(process.stderr, printable(planText(plan)));
}

/** Gives the answer in lower case. */
export async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(question).catch(() => '');
  terminal.close();
  return answer.trim().toLowerCase();
}

/** `mission-control log a | head` is no error, and a change that is under way must finish. */
export function ignoreClosedPipe(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (errorCode(error) !== 'EPIPE') process.exitCode = 1;
    });
  }
}
