// The prompt box's lists by key in real tmux, against `git ls-files`, and a command by `send`, against a plain message.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { GIT, writeFiles } from './large-repo.mjs';
import { CLI, medians, report, scratch, timed } from './measure.mjs';
import { openPane } from './pane.mjs';

const ROUNDS = 5;

for (const count of [2000, 20_000]) {
  const { base, root, run, cli } = scratch();
  const project = join(base, 'project');
  writeFiles(project, count);
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'First'],
  ])
    run([...GIT, '-C', project, ...args]);
  cli(['spawn', 'a', 'Take notes', '--harness', 'demo', '--target', project]);
  cli(['wait', 'a']);
  const { send, time, tmux } = openPane(base);
  const press = async (text, keys) => {
    await delay(500);
    return time(text, () => send(`send-keys ${keys}`));
  };
  const sent = async (...args) => {
    const ms = await timed(() => cli(['send', 'a', ...args]));
    cli(['wait', 'a']);
    return ms;
  };
  try {
    const ms = await medians(ROUNDS, {
      git: () => timed(() => run(['git', '-C', project, 'ls-files', '--cached', '--others', '--exclude-standard'])),
      message: () => sent('Go on'),
      command: () => sent('/compact', '--command'),
      // A new dashboard has neither list yet.
      async commands() {
        // tmux can crash if a pane is replaced while a control client has yet to read its output.
        await delay(1000);
        await time('1 Agents', () => send(`respawn-pane -k '${process.execPath}' '${CLI}' -w '${root}'`));
        await press('Message for', 'i');
        return press('Sum up', '/');
      },
      files: () => press('src/', 'BSpace @'),
      async narrowed() {
        const ms = await press('file-1999.ts', 'e-1999');
        send('send-keys C-u Escape');
        await delay(500);
        return ms;
      },
    });
    report(`${count} files, the list of commands`, ms.commands, ms.git);
    report(`${count} files, the list of files`, ms.files, ms.git);
    report(`${count} files, narrowing that list`, ms.narrowed, ms.git);
    report(`${count} files, send --command against a message`, ms.command, ms.message);
  } finally {
    tmux('kill-server');
    await delay(1000);
  }
}
