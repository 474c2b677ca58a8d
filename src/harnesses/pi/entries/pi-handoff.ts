import { spawnSync } from 'node:child_process';
import { bundlePath } from '../../../data/store/paths';
import { listen, type Pi } from '../api';

const HOOK_MS = 30_000;

/** It does not yield, since the old line shuts down without waiting for a handler. */
function runHook(moment: 'start' | 'stop', cwd: string): string {
  const args = [bundlePath('cli.js'), 'handoff', 'hook', moment, '--harness', 'pi'];
  return spawnSync(process.execPath, args, { cwd, encoding: 'utf8', timeout: HOOK_MS }).stdout ?? '';
}

/** Gives pi the hand-off with a session's first prompt, and saves it whenever pi stops. */
function carryHandoff(pi: Pi): void {
  const session = { cwd: process.cwd(), isTold: false };
  for (const name of ['session_start', 'session_compact']) {
    listen(pi, name, (_, { cwd }) => void Object.assign(session, { cwd, isTold: false }));
  }
  listen(pi, 'before_agent_start', () => {
    const content = session.isTold ? '' : runHook('start', session.cwd).trim();
    session.isTold = true;
    return content ? { message: { customType: 'handoff', content, display: false } } : undefined;
  });
  listen(pi, 'agent_end', () => void runHook('stop', session.cwd));
}

export = carryHandoff;
