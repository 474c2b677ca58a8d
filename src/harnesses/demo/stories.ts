import type { Script } from './scripts';

/** The stories of `demo --stories`: one passes at once, one at its second attempt, and one is skipped. */
const STORIES = [
  {
    id: 'tax',
    title: 'Add 20% tax to a price',
    example: ['1000', '1200'],
    attempts: ['Math.round(cents * 1.2)'],
  },
  {
    id: 'shipping',
    title: 'Ship orders from 50.00 for free',
    example: ['5000', '0'],
    attempts: ['cents > 5000 ? 0 : 490', 'cents >= 5000 ? 0 : 490'],
  },
  {
    id: 'points',
    title: 'Give a point for each 10.00 spent',
    example: ['2500', '2'],
    attempts: ['cents / 1000', 'Math.round(cents / 1000)'],
  },
];

export const DEMO_PRD = {
  title: 'Checkout',
  stories: STORIES.map(({ id, title, example: [given, wanted] }) => ({
    id,
    title,
    acceptanceCriteria: [`${id}(${given}) gives ${wanted}`],
  })),
};

/** What a stage does for one of these stories. It knows no other, so the demo harness can pass no story of a user's. */
export function stageScript(agent: string, prompt: string): Script | undefined {
  const story = STORIES.find(({ id, title }) => prompt.includes(`## Story ${id}: ${title}\n`));
  const [, stage, attempt = 1] = /-(tests|implement|review|judge)-(\d+)?/.exec(agent) ?? [];
  if (!story || !stage) return undefined;
  const { id, example, attempts } = story;
  const [source, test] = [`src/${id}.js`, `test/${id}.test.js`];
  if (stage === 'tests') {
    const check = `assert.equal(${id}(${example.join('), ')});`;
    const content = `const assert = require('node:assert');\nconst ${id} = require('../${source}');\n\n${check}\n`;
    return { turns: [[{ tool: 'write', path: test, content }]], reply: `${test} fails until ${source} is there.` };
  }
  if (stage === 'implement') {
    const content = `module.exports = (cents) => ${attempts[Number(attempt) - 1] ?? attempts.at(-1)};\n`;
    return { turns: [[{ tool: 'read', path: test }], [{ tool: 'write', path: source, content }]], reply: 'Done.' };
  }
  const verdict = JSON.stringify({ verdict: 'pass', reason: `${test} calls the real code, and holds.` });
  const reply = stage === 'judge' ? verdict : `Yes to all three: ${test} loads ${source} and checks the criterion.`;
  return { turns: [[{ tool: 'read', path: source }]], reply };
}
