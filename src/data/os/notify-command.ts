import { oneLine } from '../../domain/text';
import { childProcess } from './child-process';
import { logError } from './debug-log';
import { TAG_VARIABLE } from './processes';

interface Notification {
  agent: string;
  status: string;
  detail: string;
  /** The id of the run of stories that it is about. */
  goal?: string;
  /** The window of the quota that it warns of. */
  quota?: string;
}

/** Starts the user's `notify.command`, and does not wait for it. */
export function startNotifyCommand(
  root: string,
  command: string,
  { agent, status, detail, goal, quota }: Notification,
): void {
  const env = {
    ...process.env,
    [TAG_VARIABLE]: undefined,
    MISSION_CONTROL_AGENT: agent,
    MISSION_CONTROL_STATUS: status,
    MISSION_CONTROL_DETAIL: oneLine(detail),
    MISSION_CONTROL_GOAL: goal,
    MISSION_CONTROL_QUOTA: quota,
  };
  childProcess()
    .spawn('/bin/sh', ['-c', command], { cwd: root, env, stdio: 'ignore', detached: true })
    .on('error', (error) => logError('starting the notify command', error))
    .unref();
}
