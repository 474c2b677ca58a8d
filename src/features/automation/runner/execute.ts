import { type CommandRequest, runCommand, shellLine } from '../../../data/os/run-command';
import type { MonitorEnd } from '../events';
import { BoundedOutput, shortTail } from './output';

interface LoggedCommand extends Pick<CommandRequest, 'cwd' | 'env' | 'tag' | 'stop'> {
  /** A single word is a shell line. */
  command: string[];
  /** In seconds. 0 is none. */
  timeout: number;
  outputFile?: string;
}

/** Runs a monitor's command or a check, and keeps the end of its output in `outputFile`. */
export async function execute({
  command,
  cwd,
  env,
  tag,
  timeout,
  outputFile,
  stop,
}: LoggedCommand): Promise<MonitorEnd> {
  const output = new BoundedOutput(outputFile);
  const { exitCode, timedOut, outcome } = await runCommand({
    argv: command.length === 1 ? shellLine(command.join()) : command,
    cwd,
    env,
    tag,
    stop,
    timeoutSeconds: timeout,
    onOutput: (chunk) => output.push(chunk),
  });
  return { exitCode, timedOut, outcome, tail: shortTail(output.flush()) };
}
