import { hostHarness } from '../core/runtime/sandbox/host';
import { AgentPaths } from '../data/store/paths';
import { problemOf } from '../domain/refusal';
import { HARNESSES } from '../harnesses/list';

const [root = '', name = '', ...args] = process.argv.slice(2);

hostHarness(new AgentPaths(root, name), HARNESSES, args).then(process.exit, (error) => {
  const { message, hint } = problemOf(error);
  process.stderr.write(`${message} ${hint}\n`);
  process.exit(1);
});
