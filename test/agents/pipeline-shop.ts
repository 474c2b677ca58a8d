import { join } from 'node:path';
import { expect } from 'vitest';
import { endRunsAfter, statuses } from '../pipeline/project';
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

/** `before` gives a command that the agent runs first, or a step of the model's. */
export async function makeShop(
  ids = Object.keys(STORIES),
  before = (_prompt: string): string | Step | undefined => undefined,
  options: Parameters<typeof makeAgentWorld>[0] = {},
) {
  const stepsFor = (prompt: string) => {
    const [steps, first] = [shopSteps(prompt), before(prompt)];
    return steps && first ? [typeof first === 'string' ? { bash: first } : first, ...steps] : steps;
  };
  const world = await makeAgentWorld({ stepsFor, ...options });
  const userStories = ids.map((id) => ({ id, title: `Add ${id}`, acceptanceCriteria: [STORIES[id].criterion] }));
  const project = world.repo({
    'package.json': JSON.stringify({ scripts: { test: 'node --test', lint: 'node --check index.js' } }),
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
  const toEnd = async (...args: string[]) => JSON.parse((await world.run(['--json', ...args, '--wait'])).stdout);

  /** What a run of all three stories with --push must leave, on any engine. */
  async function expectResult(run) {
    expect(statuses(run), JSON.stringify(run)).toEqual({ double: 'passed 1', square: 'passed 2', half: 'skipped 2' });
    const clone = join(world.base, 'clone');
    world.git(world.base, 'clone', '-q', '-b', 'agent-loop/1', remote, clone);
    expect(world.git(clone, 'log', '--reverse', '--format=%s').split('\n')).toEqual([
      'First',
      'double: tests for Add double',
      'double: Add double',
      'square: tests for Add square',
      'square: Add square',
      'square: Add square',
    ]);
    expect(await world.exec(['npm', 'test'], { cwd: clone })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('pass 3'),
    });
    expect(world.git(project, 'rev-parse', 'agent-loop/1')).toBe(world.git(clone, 'rev-parse', 'HEAD'));
    expect(world.git(project, 'show', 'set-aside/1/half:half.js')).toContain('n - 2');
  }
  return { ...world, project, remote, goal, toEnd, expectResult };
}
