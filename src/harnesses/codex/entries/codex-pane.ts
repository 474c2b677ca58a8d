import * as v from 'valibot';
import { PaneLaunchSchema, runInPane } from '../pane';

// The prompt comes apart from the rest, since one argument can be only so long.
const [launch = '', ...prompt] = process.argv.slice(2);
const { client, alone, ...rest } = v.parse(PaneLaunchSchema, JSON.parse(launch));

void runInPane({ ...rest, client: [...client, ...prompt], alone: [...alone, ...prompt] }).then(
  ({ exitCode, signalCode }) => {
    if (signalCode) process.removeAllListeners(signalCode).kill(process.pid, signalCode);
    else process.exit(exitCode);
  },
);
