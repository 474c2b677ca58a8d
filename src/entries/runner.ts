import { logError } from '../data/os/debug-log';
import { problemOf } from '../domain/refusal';
import { Runner } from '../features/automation/runner/runner';
import { serve } from '../features/automation/runner/serve';
import { DRIVERS } from '../features/stories/drivers';
import { HARNESSES } from '../harnesses/list';

const [root = '', mode] = process.argv.slice(2);
const runner = new Runner(root, HARNESSES, DRIVERS);

async function once(): Promise<void> {
  runner.pass(true);
  await runner.settle();
  if (runner.problems.size) process.exitCode = 1;
}

(mode === 'once' ? once() : serve(runner)).catch((error) => {
  logError('running the runner', error);
  const { message, hint } = problemOf(error);
  process.stderr.write(`${new Date().toISOString()} ${message} ${hint}\n`);
  process.exitCode = 1;
});
