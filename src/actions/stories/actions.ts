import * as v from 'valibot';
import { variableName } from '../../domain/variables';
import { PROMPT_NAMES, PROMPTS, promptPath, readOverrides } from '../../features/stories/prompts';
import { readRun, requireRun } from '../../features/stories/store';
import { defineAction } from '../action';
import { archiveGoal, planArchive, showGoal } from '../automation/goals';
import { itemId, oneItem } from '../automation/shared';
import { dollars, flag, promptText, sandboxKind, wholeNumber } from '../inputs';
import { LANDING_INPUTS, REQUEST_OPTIONS } from '../merge';

const text = v.optional(promptText);
const atOnce = v.pipe(wholeNumber(1), v.maxValue(64, 'expected at most 64'));

/** What a resume can change as well. */
const SETTING_INPUTS = {
  test: text,
  lint: text,
  typecheck: text,
  parallel: v.optional(atOnce),
  maxStories: v.optional(wholeNumber(1)),
  maxCost: v.optional(dollars),
};

const SERVER_INPUTS = { address: text, namespace: text, taskQueue: text };

const RunInputSchema = v.object({
  prd: text,
  from: v.optional(v.pipe(promptText, v.maxBytes(100_000, 'it is over 100000 bytes'))),
  target: text,
  ladder: v.optional(
    v.pipe(
      promptText,
      v.transform((names) => names.split(/[\s,]+/).filter(Boolean)),
    ),
  ),
  reviewer: text,
  maxAttempts: v.optional(wholeNumber(1), 3),
  ...SETTING_INPUTS,
  push: flag,
  sandbox: sandboxKind,
  env: v.optional(v.array(variableName), []),
  engine: v.optional(v.picklist(['runner', 'temporal'], 'expected runner or temporal')),
  ...SERVER_INPUTS,
  wait: flag,
});

const RUN_OPTIONS = {
  '--test <command>': 'runs the tests (default: from the config, else from package.json)',
  '--lint <command>': 'runs the linter, likewise',
  '--typecheck <command>': 'checks the types, likewise',
  '--parallel <n>': 'work on up to this many stories at once, each in a worktree of its own (default 1)',
  '--max-stories <n>': 'stop when this many stories were begun (default 100)',
  '--max-cost <usd>': 'stop when all of its agents together have cost this much',
  '--wait': 'return when it has ended, with exit status 0 only if every story passed',
};

const SERVER_OPTIONS = {
  '--address <host:port>': "Temporal's server (default: from the config, else TEMPORAL_ADDRESS, else localhost:7233)",
  '--namespace <name>': "Temporal's namespace (default: from the config, else TEMPORAL_NAMESPACE, else default)",
  '--task-queue <name>': 'where runs and workers meet (default: from the config, else mission-control)',
};

const goalRun = defineAction({
  usage: 'goal run',
  summary: 'Take a list of stories to a branch that passes: tests first, then implement, review and judge each',
  examples: [
    'goal run --prd prd.json --dry-run',
    'goal run --prd prd.json --ladder codex,claude --parallel 4 --push',
    'goal run --from "Let customers export their orders" --test "npm test" --wait',
  ],
  options: {
    '--prd <file>': 'the stories, as JSON, JSON lines, YAML or a Markdown checklist',
    '--from <text>': 'have an agent write the stories for this',
    '--target <dir>': 'the git checkout to start from; by default the repo that you are in',
    '--ladder <harnesses>': "the implementer's harness for each attempt, such as codex,claude,codex",
    '--reviewer <harness>': 'for the other stages (default: the first on the ladder that is not the implementer)',
    '--max-attempts <n>': 'skip a story after this many (default 3)',
    ...RUN_OPTIONS,
    '--push': 'push the branch at the end',
    '--sandbox <kind>': 'bwrap, podman or docker: agents and checks can write only to their worktree',
    '--engine <name>': 'runner, the default, or temporal, where `mission-control worker` runs the steps',
    ...SERVER_OPTIONS,
  },
  lists: { '--env <name>': 'a variable to pass into the sandbox, such as ANTHROPIC_API_KEY' },
  effect: 'changes',
  input: RunInputSchema,
  plan: async (request, context) => (await import('./plan')).planRun(request, context),
  async apply({ wait, ...request }, context) {
    const draft = (await import('../../features/stories/draft')).draftRun(request, context);
    const started = await (await import('../../features/stories/control')).startRun(draft, context);
    return (await import('./report')).reportAfter(context, started, wait);
  },
});

export const goalShow = defineAction({
  usage: 'goal show <id>',
  summary: 'Show a goal with the evidence for each criterion, or a run with its stories',
  examples: ['goal show 1'],
  effect: 'reads',
  input: oneItem,
  async apply({ id }, context) {
    const run = readRun(context.root, String(id));
    return run ? (await import('./report')).reportOf(context, run) : showGoal(id, context);
  },
});

const goalCancel = defineAction({
  usage: 'goal cancel <id>',
  summary: 'End a run and its agents. What has passed stays on its branch, and it can be resumed',
  examples: ['goal cancel 1'],
  effect: 'changes',
  input: oneItem,
  plan({ id }, { root }) {
    const lines = [
      requireRun(root, String(id)).title,
      'Its agents are stopped. What has passed stays, and it can be resumed.',
    ];
    return { title: `Cancel goal ${id}?`, lines, files: [] };
  },
  async apply({ id }, context) {
    const { run, remarks } = await (await import('../../features/stories/control')).cancelRun(String(id), context);
    return (await import('./report')).reportOf(context, run, remarks);
  },
});

const goalResume = defineAction({
  usage: 'goal resume <id>',
  summary: 'Go on with a run that was killed, cancelled or stopped. No finished step is repeated',
  examples: ['goal resume 1', 'goal resume 1 --max-cost 40 --wait'],
  options: { ...RUN_OPTIONS, '--retry-skipped': 'give the skipped stories all their attempts again' },
  effect: 'changes',
  input: v.object({ id: itemId, ...SETTING_INPUTS, retrySkipped: flag, wait: flag }),
  async apply({ id, wait, ...request }, context) {
    const resumed = await (await import('../../features/stories/control')).resumeRun(String(id), request, context);
    return (await import('./report')).reportAfter(context, resumed, wait);
  },
});

const goalMerge = defineAction({
  usage: 'goal merge <id>',
  summary: "Land a run's branch: as uncommitted changes in the project's checkout, as a commit, or as a pull request",
  examples: ['goal merge 1 --check --commit --rm', 'goal merge 1 --pr'],
  options: {
    '--commit': 'make one commit of it, with your identity, hooks and signing',
    '--message <text>': "the commit's message (default: the run's title and its stories)",
    '--check': "only if the merged result passes the run's checks",
    '--rm': 'then archive the run, and remove its agents and worktrees',
    '--resolve': 'on a conflict or a failed check, have an agent mend that',
    '--pr': "push the run's branch, and open a pull request with gh",
    '--force':
      "take the run's side of each conflict, after saving yours; with --pr, replace the commits that we pushed",
    ...REQUEST_OPTIONS,
  },
  effect: 'overwrites',
  input: v.object({ id: itemId, ...LANDING_INPUTS }),
  plan: async ({ id, ...flags }, context) => (await import('./ending')).goalMergePlan(id, flags, context),
  apply: async ({ id, ...flags }, context, approved) =>
    (await import('./ending')).mergeGoal(id, flags, context, approved),
});

const goalArchive = defineAction({
  usage: 'goal archive <id>',
  summary: 'Put a goal away. It is no longer judged, and no longer keeps its tasks from being pruned',
  examples: ['goal archive 1', 'goal archive 1 --rm'],
  effect: 'changes',
  options: { '--rm': 'for a run, also move its agents to the trash and delete its worktrees. Its branches stay' },
  input: v.object({ id: itemId, rm: flag }),
  async plan({ id, rm }, context) {
    const run = readRun(context.root, String(id));
    return run ? (await import('./ending')).archivePlan(run, rm, context) : planArchive(id, context);
  },
  async apply({ id, rm }, context) {
    const run = readRun(context.root, String(id));
    return run ? (await import('./ending')).archiveRun(run, rm, context) : archiveGoal(id, context);
  },
});

const prompt = defineAction({
  usage: 'goal prompt <stage>',
  summary: `Print a stage's prompt: ${PROMPT_NAMES.join(', ')}. prompts/STAGE.md in the workspace overrides it`,
  examples: ['goal prompt implement'],
  effect: 'reads',
  input: v.object({ stage: v.picklist(PROMPT_NAMES, `expected one of ${PROMPT_NAMES.join(', ')}`) }),
  apply({ stage }, { root }) {
    const own = readOverrides(root)[stage];
    const text = own ?? PROMPTS[stage];
    return { message: text.trimEnd(), data: { stage, text, path: promptPath(root, stage), overridden: !!own } };
  },
});

const worker = defineAction({
  usage: 'worker',
  summary: 'Run the steps of stories for Temporal',
  examples: ['worker', 'worker --workspace ~/worker --address 10.0.0.5:7233'],
  options: { ...SERVER_OPTIONS, '--slots <n>': 'how many steps it runs at once (default 4)' },
  effect: 'changes',
  input: v.object({ ...SERVER_INPUTS, slots: v.optional(atOnce, 4) }),
  async apply(flags, context) {
    const server = await (await import('../../features/stories/temporal/worker')).runWorker(flags, context);
    return { message: 'The worker has ended. Another one takes over its steps.', data: { ...server } };
  },
});

export const PIPELINE_ACTIONS = [goalShow, goalRun, goalCancel, goalResume, goalMerge, goalArchive, prompt, worker];
