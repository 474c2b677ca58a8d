import { makeContext } from '../actions/perform';
import { logCrashes } from '../data/os/debug-log';
import { serveStep } from '../features/stories/temporal/step';

logCrashes();
const [root = ''] = process.argv.slice(2);
const context = makeContext({ root }, () => undefined);
const unwanted = new AbortController();
// The worker hangs up when the step is cancelled, and so does its death.
process.on('disconnect', () => unwanted.abort()).on('SIGTERM', () => process.connected && process.disconnect());
process.once('message', (step) => {
  let budget: number | undefined;
  process.on('message', (left) => {
    budget = Number(left);
  });
  const report = (news: object): unknown => process.send?.(news, () => undefined);
  void serveStep(context, step, { report, budget: () => budget, stop: unwanted.signal });
});
