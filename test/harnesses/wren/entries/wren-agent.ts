import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { bundlePath } from '../../../../src/data/store/paths';

const hook = (event: string) =>
  execFileSync(process.execPath, [bundlePath('hook.js'), 'wren', 'launched'], {
    input: JSON.stringify({ hook_event_name: event, session_id: 'one' }),
  });

hook('UserPromptSubmit');
writeFileSync('song.txt', readFileSync(0));
hook('Stop');
