import * as v from 'valibot';
import { PaneLaunchSchema, runInPane } from '../pane';

/** The prompt comes apart from the rest, since one argument can be only so long. */
export async function run([launch = '', ...prompt]: string[]): Promise<void> {
  const { client, alone, ...rest } = v.parse(PaneLaunchSchema, JSON.parse(launch));
  const { exitCode, signalCode } = await runInPane({
    ...rest,
    client: [...client, ...prompt],
    alone: [...alone, ...prompt],
  });
  if (signalCode) process.removeAllListeners(signalCode).kill(process.pid, signalCode);
  else process.exit(exitCode);
}
