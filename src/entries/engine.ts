import { makeContext } from '../actions/perform';
import { logError } from '../data/os/debug-log';
import { problemOf } from '../domain/refusal';
import { runEngine } from '../features/stories/engine';

const [root = '', id = ''] = process.argv.slice(2);

runEngine(
  makeContext({ root }, () => undefined),
  id,
).catch((error) => {
  logError('running the stories', error);
  const { message, hint } = problemOf(error);
  process.stderr.write(`${new Date().toISOString()} Goal ${id}: ${message} ${hint}\n`);
  process.exitCode = 1;
});
