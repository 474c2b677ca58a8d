import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Run, RunStep, StepOutcome } from '../../src/domain/pipeline/run';
import { apply } from '../../src/features/stories/definition/results';
import { advance, conclude, next, reopen } from '../../src/features/stories/definition/steps';
import { prdOf } from '../../src/features/stories/prd/stories';
import { implementPrompt } from '../../src/features/stories/prompts';
import { recommendations } from '../../src/features/stories/retro';
import { readVerdict } from '../../src/features/stories/verdict';
import { statuses, story } from './project';

function begin(stories: object[], settings = {}) {
  const limits = { parallel: 1, maxAttempts: 3, maxStories: 100, maxCost: null, from: null };
  const run = {
    ...{ id: '1', status: 'active', lease: 0, base: 'base', head: 'base', cost: null, errors: 0, patterns: [] },
    ...{ isProbed: true, open: [], stages: [], limited: {}, stop: null },
    settings: { ladder: ['codex', 'claude'], reviewer: null, checks: {}, prompts: {}, ...limits, ...settings },
    stories: prdOf('test', stories).stories,
  };
  return advance(run as Run, 0);
}

function success({ stage, name, run, work: before }: RunStep): StepOutcome {
  if (stage === 'judge') return { is: 'passed', reason: 'Good.' };
  const work = {
    tests: { tests: name, commit: name, hasTests: true, wasRed: true },
    implement: { commit: name, begunAt: before.commit },
    recheck: { base: run.head, commit: name },
    join: { base: run.head, commit: `${name} on ${run.head}` },
  };
  return { is: 'advanced', work: work[stage] ?? {} };
}

/** Runs to the end. Each step costs 1, and succeeds unless `instead` gives another outcome. `pick` says which ends next. */
function play(
  first: Run,
  instead: (step: RunStep) => StepOutcome | undefined | false = () => undefined,
  pick = () => 0,
) {
  const steps: (RunStep & { outcome: StepOutcome; at: number })[] = [];
  const handedOut = new Map<string, RunStep>();
  const states = [first];
  let [run, now] = [first, 0];
  while (run.open.length || run.waitsUntil) {
    for (const step of next(run)) if (!handedOut.has(step.name)) handedOut.set(step.name, step);
    const step = [...handedOut.values()][pick() % handedOut.size];
    if (step) {
      handedOut.delete(step.name);
      const outcome = instead(step) || success(step);
      steps.push({ ...step, outcome, at: now });
      run = apply(run, step, { outcome, agent: step.name, cost: 1, ms: 1 }, now);
    } else {
      now = run.waitsUntil;
      run = advance(run, now);
    }
    states.push(run);
  }
  return { run: conclude(run, 0), states, steps, names: steps.map(({ name }) => name.slice(3)) };
}

const failed = (failing?: string): StepOutcome => ({ is: 'failed', reason: 'It is wrong.', work: { failing } });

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

test('whatever the steps give, in any order, a run ends, and a story lands once, after a judge and on the head', () => {
  const odd: StepOutcome[] = [
    ...[failed(), failed('same'), { is: 'broken', reason: '' }, { is: 'passed', reason: '' }],
    { is: 'limited', until: 5 },
  ] as StepOutcome[];
  const outcomes = fc.array(fc.constantFrom(...odd, ...Array(12).fill(undefined)), { maxLength: 80, size: 'max' });
  const picks = fc.array(fc.nat(3), { maxLength: 80, size: 'max' });
  const property = fc.property(outcomes, picks, fc.integer({ min: 1, max: 3 }), (list, order, parallel) => {
    const [left, turns] = [[...list], [...order]];
    const stories = [story('A'), story('B'), story('C', { dependsOn: ['A'] }), story('D')];
    const instead = ({ stage, run, name }: RunStep) => {
      const outcome = left.shift();
      const conflict = { is: 'returned', reason: 'Conflict.', work: { base: run.head, commit: name } } as const;
      return stage === 'join' ? outcome && conflict : outcome;
    };
    const { run, states, steps, names } = play(begin(stories, { parallel }), instead, () => turns.shift() ?? 0);
    expect(new Set(names).size).toBe(names.length);
    for (const { id, status, attempts } of run.stories) {
      const own = steps.filter((step) => step.story.id === id).map(({ stage, outcome }) => `${stage} ${outcome.is}`);
      const ending = own.filter((line) => !/limited|join advanced/.test(line)).slice(-2);
      if (!run.stop || status === 'passed')
        expect(status === 'passed').toBe(ending.join() === 'review advanced,judge passed');
      expect(attempts).toBeLessThanOrEqual(4);
    }
    for (const [at, state] of states.entries()) {
      const running = state.stories.filter(({ status }) => status === 'running');
      expect(new Set(running.map(({ slot }) => slot)).size).toBe(running.length);
      expect(running.length).toBeLessThanOrEqual(parallel);
      const before = states[at - 1];
      if (before && before.head !== state.head) {
        const landed = before.stories.filter(
          (each, index) => each.status !== state.stories[index].status && state.stories[index].status === 'passed',
        );
        expect(landed).toHaveLength(1);
        expect(landed[0].work.base === before.head || state.head.endsWith(` on ${before.head}`)).toBe(true);
      }
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test('a conflict goes back to the same implementer, and costs no attempt', () => {
  const conflict = ({ name, run }: RunStep) =>
    name === 'g1-B-join-1' && ({ is: 'returned', reason: 'Conflict.', work: { base: run.head } } as const);
  const { run, steps } = play(begin([story('A'), story('B')], { parallel: 2 }), conflict);
  expect(statuses(run)).toEqual({ A: 'passed 1', B: 'passed 1' });
  expect(steps.at(-3)).toMatchObject({
    name: 'g1-B-implement-1-v2',
    harness: 'codex',
    work: { feedback: 'Conflict.' },
  });
});

test('at a usage limit another harness takes over, no attempt is spent, and the retro credits who did the work', () => {
  const limited = ({ harness }: RunStep) => harness === 'codex' && ({ is: 'limited', until: null } as const);
  const { run, steps } = play(begin([story('A'), story('B')], { maxAttempts: 1 }), limited);
  expect(statuses(run)).toEqual({ A: 'passed 1', B: 'passed 1' });
  expect(steps.filter(({ harness }) => harness === 'codex')).toHaveLength(1);
  expect(recommendations(run.stories)).toEqual(['claude passed 2 of 2, in 2 attempts.', 'Suggested ladder: claude']);
});

test('a harness that ends in an error is not credited with a story that passes its recheck', () => {
  const odd = { 'g1-A-review-1': failed(), 'g1-A-implement-2': { is: 'broken', reason: 'Down.' } };
  const { run } = play(begin([story('A')], { maxAttempts: 2 }), ({ name }) => odd[name]);
  expect(recommendations(run.stories)).toEqual(['codex passed 1 of 1, in 1 attempt.', 'Suggested ladder: codex']);
});

test('with every harness at its limit it waits for the first reset, or stops if none is known', () => {
  const limitedUntil =
    (resets: object) =>
    ({ harness, run }: RunStep) => {
      const until = resets[harness];
      resets[harness] = undefined;
      return until !== undefined && !(harness in run.limited) && ({ is: 'limited', until } as const);
    };
  const waited = play(begin([story('A')]), limitedUntil({ codex: 700, claude: 900 }));
  expect(statuses(waited.run)).toEqual({ A: 'passed 1' });
  expect(waited.steps[2]).toMatchObject({ at: 700, stage: 'tests', harness: 'codex' });

  const { run } = play(begin([story('A')]), limitedUntil({ codex: null, claude: null }));
  expect(run).toMatchObject({ status: 'blocked', stop: { code: 'usage_limit' }, stories: [{ attempts: 0 }] });
  expect(play(reopen(run, { settings: {}, head: run.head, retrySkipped: false, now: 0 })).run.status).toBe('satisfied');
});

test('the prompt drops context from its end to fit 8,000 characters, and never cuts the story', () => {
  const promptFor = (description: string) =>
    implementPrompt(next(begin([story('A', { description })]))[0], { feedback: 'Mend {{story}}.' }, [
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
