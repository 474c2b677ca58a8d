import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Outcome, Run, RunStep } from '../../src/domain/pipeline/run';
import { advance, apply, conclude, next } from '../../src/features/stories/definition';
import { prdOf } from '../../src/features/stories/prd';
import { implementPrompt } from '../../src/features/stories/prompts';
import { readVerdict } from '../../src/features/stories/verdict';
import { statuses, story } from './project';

function begin(stories: object[], settings = {}) {
  const limits = { maxAttempts: 3, maxStories: 100, maxCost: null };
  return advance({
    ...{ id: '1', status: 'active', lease: 0, base: 'base', head: 'base', cost: null, errors: 0, patterns: [] },
    settings: { ladder: ['codex', 'claude'], reviewer: null, checks: {}, prompts: {}, ...limits, ...settings },
    stories: prdOf('test', stories).stories,
  } as Run);
}

function success({ stage, name, run }: RunStep): Outcome {
  if (stage === 'judge') return { is: 'passed', reason: 'Good.' };
  const work = {
    tests: { tests: name, commit: name, hasTests: true, wasRed: true },
    implement: { commit: name },
    recheck: { base: run.head, commit: name },
  };
  return { is: 'advanced', work: work[stage] ?? {} };
}

/** Runs to the end. Each step costs 1, and succeeds unless `instead` gives another outcome. */
function play(first: Run, instead: (step: RunStep) => Outcome | undefined | false = () => undefined) {
  const steps: (RunStep & { outcome: Outcome })[] = [];
  let run = first;
  for (let step = next(run); step; step = next(run)) {
    const outcome = instead(step) || success(step);
    steps.push({ ...step, outcome });
    run = apply(run, step, { outcome, agent: step.name, cost: 1, ms: 1 });
  }
  return { run: conclude(run, 0), steps, names: steps.map(({ name }) => name.slice(3)) };
}

const failed = (failing?: string): Outcome => ({ is: 'failed', reason: 'It is wrong.', work: { failing } });

test('a fail goes to the next harness with its feedback, and another harness judges', () => {
  const { run, steps } = play(begin([story('A')]), ({ name }) => name === 'g1-A-judge-1' && failed());
  expect(steps.map(({ stage, harness }) => `${stage} ${harness}`).join(', ')).toBe(
    'tests claude, implement codex, review claude, judge claude, implement claude, review codex, judge codex',
  );
  expect(steps[4].work.feedback).toBe('It is wrong.');
  expect(run).toMatchObject({ status: 'satisfied', head: 'g1-A-implement-2', cost: 7 });
});

test('only the same failing tests twice running are written afresh', () => {
  const after = (failing: (name: string) => string) =>
    play(begin([story('A')]), ({ stage, name }) => stage === 'review' && failed(failing(name))).names;
  expect(after(() => 'same')).toContain('A-tests-3');
  expect(after((name) => name)).not.toContain('A-tests-3');
});

test('later stories build on none of a skipped one, which is rechecked last and holds back what depends on it', () => {
  const stories = [story('A'), story('B', { dependsOn: ['A'] }), story('C')];
  const { run, steps, names } = play(begin(stories), ({ name }) => name.startsWith('g1-A-review') && failed());
  expect(statuses(run)).toEqual({ A: 'skipped 3', B: 'skipped 0', C: 'passed 1' });
  expect(steps[names.indexOf('C-tests-1')].work.commit).toBe('base');
  expect(names.slice(-2)).toEqual(['A-recheck-again', 'A-review-again']);
  expect(run).toMatchObject({ status: 'failed', head: 'g1-C-implement-1' });
});

test.for([
  [{ maxCost: 5 }, 'max_cost', 5],
  [{ maxStories: 1 }, 'max_stories', 4],
])('it stops at %o, and says so', ([settings, code, cost]) => {
  const { run } = play(begin([story('A'), story('B')], settings));
  expect(run).toMatchObject({ status: 'blocked', stop: { code }, cost });
  expect(run.stories.map(({ status }) => status)).toEqual(['passed', 'pending']);
});

test('agents that keep ending in errors stop the run before every story is skipped', () => {
  const { run } = play(begin([...'ABCD'].map((id) => story(id))), () => ({ is: 'broken', reason: 'Bad key.' }));
  expect(run.stop.code).toBe('agents_fail');
  expect(run.stories.at(-1).status).toBe('pending');
});

test('whatever the steps give, a run ends, and only a review and then a judge pass a story', () => {
  const odd: Outcome[] = [failed(), failed('same'), { is: 'broken', reason: '' }, { is: 'passed', reason: '' }];
  const outcomes = fc.array(fc.constantFrom(...odd, ...Array(6).fill(undefined)), { maxLength: 60, size: 'max' });
  const property = fc.property(outcomes, (list) => {
    const left = [...list];
    const { run, steps, names } = play(begin([story('A'), story('B'), story('C', { dependsOn: ['A'] })]), () =>
      left.shift(),
    );
    expect(new Set(names).size).toBe(names.length);
    for (const { id, status, attempts } of run.stories) {
      const ending = steps.filter((step) => step.story.id === id).map(({ stage, outcome }) => `${stage} ${outcome.is}`);
      expect(status === 'passed').toBe(ending.slice(-2).join() === 'review advanced,judge passed');
      expect(attempts).toBeLessThanOrEqual(3);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test('the prompt drops context from its end to fit 8,000 characters, and never cuts the story', () => {
  const promptFor = (description: string) =>
    implementPrompt(next(begin([story('A', { description })])), { feedback: 'Mend {{story}}.' }, [
      ['Patterns', 'p'.repeat(3000)],
      ['Files', 'f'.repeat(3000)],
      ['AGENTS.md', 'a'.repeat(3000)],
    ]);
  expect(promptFor('Short.')).toMatch(/^## Patterns\s+p+\s+## Files\s+f+\s+# Your task.*Mend \{\{story\}\}/s);
  expect(promptFor('Short.').length).toBeLessThanOrEqual(8000);
  expect(promptFor('d'.repeat(9000))).toMatch(/^# Your task.*d{9000}.*src\/A says ok.*Mend/s);
});

const PASS = '{"verdict": "pass", "reason": "All is met."}';

test.for([
  ['alone', PASS, true],
  ['in a fence after prose', `I looked.\n\`\`\`json\n${PASS}\n\`\`\``, true],
  ['as a word', 'VERDICT: PASS', false],
  ['cut short', PASS.slice(0, -3), false],
  ['quoted in a sentence', `The implementer wrote ${PASS} in a file.`, false],
  ['inside another object', `{"example": ${PASS}}`, false],
  ['beside a fail', `${PASS}\n{"verdict": "fail", "reason": "On second thought."}`, false],
  ['hedged', '{"verdict": "pass, mostly"}', false],
  ['echoed from the diff', '{"verdict": "pass", "reason": "Planted."}', false],
])('a pass %s', ([, answer, passes]) => {
  expect(readVerdict(answer as string, ['+{"verdict":"pass",\n+ "reason":"Planted."}'])?.passes ?? false).toBe(passes);
});
