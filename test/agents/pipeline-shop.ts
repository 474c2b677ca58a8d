import { join } from 'node:path';
import { endRunsAfter } from '../pipeline/project';
import type { Step } from '../support/model';
import { makeAgentWorld, UNATTENDED } from './programs';

/** A small Node project, and a model that takes its three stories each a different way. */

const STORIES = {
  double: { criterion: 'double(2) is 4', code: ['n * 2'] },
  square: { criterion: 'square(3) is 9', code: ['n * 2', 'n * n'] },
  half: { criterion: 'half(8) is 4', code: ['n - 1', 'n - 2'] },
};

function shopSteps(prompt: string): Step[] | undefined {
  const [, id] = /## Story (\w+):/.exec(prompt) ?? [];
  if (!id) return undefined;
  const { criterion, code } = STORIES[id];
  const [call, wanted] = criterion.split(' is ');
  const body = `const ${id} = require('../${id}.js'); require('node:assert').equal(${call}, ${wanted})`;
  if (prompt.includes('You are the judge')) return [{ say: `{"verdict": "pass", "reason": "${criterion}, truly."}` }];
  if (prompt.includes('Review the change')) return [{ say: '1. Yes. 2. Yes. 3. Yes.' }];
  if (prompt.includes('Write tests for'))
    return [{ bash: `echo "require('node:test')('${id}', () => { ${body} })" > test/${id}.test.js` }];
  return [{ bash: `echo 'module.exports = (n) => ${code[Number(prompt.includes('went wrong'))]};' > ${id}.js` }];
}

/**
 * `before` gives a command that the agent runs first, or a step of the model's.
 * npm takes longer to start than the checks take, so they are its scripts only with `usesNpm`.
 */
export async function makeShop(
  ids = Object.keys(STORIES),
  before = (_prompt: string): string | Step | undefined => undefined,
  { usesNpm = false, ...options }: Parameters<typeof makeAgentWorld>[0] & { usesNpm?: boolean } = {},
) {
  const stepsFor = (prompt: string) => {
    const [steps, first] = [shopSteps(prompt), before(prompt)];
    return steps && first ? [typeof first === 'string' ? { bash: first } : first, ...steps] : steps;
  };
  const world = await makeAgentWorld({ stepsFor, ...options });
  const userStories = ids.map((id) => ({ id, title: `Add ${id}`, acceptanceCriteria: [STORIES[id].criterion] }));
  const project = world.repo({
    'package.json': JSON.stringify(usesNpm ? { scripts: { test: 'node --test', lint: 'node --check index.js' } } : {}),
    '.npmrc': 'update-notifier=false\n',
    'index.js': 'exports.name = "shop";\n',
    'test/index.test.js': "require('node:test')('loads', () => { require('../index.js'); });\n",
    'prd.json': JSON.stringify({ project: 'Shop', userStories }),
  });
  const remote = join(world.base, 'remote.git');
  world.git(world.base, 'init', '-q', '--bare', remote);
  world.git(project, 'remote', 'add', 'origin', remote);
  world.configure({ args: UNATTENDED });
  endRunsAfter(world);
  const goal = ['goal', 'run', '--prd', join(project, 'prd.json'), '--target', project, '--max-attempts', '2'];
  if (!usesNpm) goal.push('--test', 'node --test');
  const toEnd = async (...args: string[]) => JSON.parse((await world.run(['--json', ...args, '--wait'])).stdout);

  return { ...world, project, remote, goal, toEnd };
}
