import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { makeScratch, readText, remove, writePrivate } from '../data/os/files';
import type { Terminal } from '../domain/feed';
import { Refusal } from '../domain/refusal';

async function editFile(path: string): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  // As in git, the variable is a piece of shell, and the path is only ever an argument.
  const [code] = await once(spawn('sh', ['-c', `${editor} "$1"`, 'sh', path], { stdio: 'inherit' }), 'close');
  if (code === 0) return;
  throw new Refusal('editor_failed', `${editor} failed, so the text is unchanged.`, 'Set EDITOR to your editor.');
}

export const terminal: Terminal = {
  async edit(text: string): Promise<string> {
    const folder = makeScratch();
    try {
      const path = join(folder, 'message.md');
      writePrivate(path, text);
      await editFile(path);
      return readText(path) ?? text;
    } finally {
      remove(folder);
    }
  },
  editFile,
  background(): void {
    // The whole job, since the shell may be waiting for a wrapper such as npx.
    process.kill(0, 'SIGTSTP');
  },
};
