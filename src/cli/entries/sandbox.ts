import { AgentPaths } from '../../data/paths';
import { problemOf } from '../../domain/refusal';
import { hostHarness } from '../../harnesses/sandbox/host';

const [root = '', name = '', ...args] = process.argv.slice(2);

hostHarness(new AgentPaths(root, name), args).then(process.exit, (error) => {
  const { message, hint } = problemOf(error);
  process.stderr.write(`${message} ${hint}\n`);
  process.exit(1);
});
