import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import type { TerminalCommand, TerminalEnd } from '../../domain/terminal-command';

/** Runs a command that may ask at our terminal, as gpg, ssh and credential helpers do. */
export async function runAtTerminal({ argv, cwd, env }: TerminalCommand): Promise<TerminalEnd> {
  const [program = '', ...args] = argv;
  const child = spawn(program, args, { cwd, env, stdio: [process.stdin.isTTY ? 'inherit' : 'ignore', 'pipe', 'pipe'] });
  let stderr = '';
  child.stderr?.setEncoding('utf8').on('data', (part: string) => {
    stderr += part;
    // It may be a question, such as to touch a key.
    if (process.stderr.isTTY) process.stderr.write(part);
  });
  const stdout = child.stdout ? text(child.stdout) : '';
  const status = await new Promise<number | null>((resolve) => {
    child.on('exit', resolve);
    child.on('error', ({ message }) => {
      stderr += message;
      resolve(null);
    });
  });
  const end = { status, stdout: await stdout, stderr };
  // A shared ssh connection outlives git and keeps this open.
  child.stderr?.destroy();
  return end;
}
