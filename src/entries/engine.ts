import { makeContext } from '../actions/perform';
import { problemOf } from '../domain/refusal';
import { runEngine } from '../features/stories/engine';

const [root = '', id = ''] = process.argv.slice(2);

runEngine(
  makeContext({ root }, () => undefined),
  id,
).catch((error) => {
  const { message, hint } = problemOf(error);
  process.stderr.write(`${new Date().toISOString()} Goal ${id}: ${message} ${hint}\n`);
  process.exitCode = 1;
});
