import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { type Spawned, type SpawnRequest, spawnAgent } from '../core/lifecycle/spawn';
import { harnessChoices, nameFor } from '../core/lifecycle/spawn-defaults';
import { targetBranchByVariable, targetsByVariable } from '../core/record/sessions';
import { findRepo } from '../data/git/repo';
import { expandHome } from '../data/os/home';
import { interruptible } from '../data/os/interruption';
import { configuredHarness } from '../data/store/config';
import { rememberHarness } from '../data/store/preferences';
import { defaultTarget, type Workspace } from '../data/store/workspace';
import { isAtOrUnder } from '../domain/checkpoint';
import { DEFAULT_HARNESS } from '../domain/config';
import type { Plan } from '../domain/plan';
import { errorCode, Refusal, usageError } from '../domain/refusal';
import { HARNESSES } from '../harnesses/list';
import { type Context, defineAction, type Result } from './action';
import {
  command,
  expected,
  flag,
  IMAGE_OPTION,
  LIMIT_OPTIONS,
  limitInputs,
  limitsOf,
  modelName,
  namesOf,
  optionalText,
  PROMPT_OPTIONS,
  promptInputs,
  promptText,
  repeated,
  steeringOf,
  textOrNumber,
  words,
} from './inputs';
import { findSource, foreignText, type Source, sourceLines, sourcePlan } from './spawn-source';
import { publicView } from './status';

const itemNumber = v.pipe(
  textOrNumber,
  v.transform((text) => text.replace(/^#/, '')),
  v.regex(/^[1-9]\d{0,8}$/, expected('its number, such as 12')),
  v.transform(Number),
);

const SpawnSchema = v.object({
  name: optionalText,
  prompt: v.optional(promptText),
  harness: optionalText,
  model: v.optional(modelName),
  target: repeated,
  from: optionalText,
  issue: v.optional(itemNumber),
  pr: v.optional(itemNumber),
  yes: flag,
  shared: flag,
  carry: flag,
  headless: flag,
  ...promptInputs,
  ...limitInputs,
  args: words,
});
type SpawnInput = v.InferOutput<typeof SpawnSchema>;

/** The folder that the user is in, where that is part of the workspace's project. */
export function defaultFolder(workspace: Workspace, cwd: string): string | undefined {
  const project = defaultTarget(workspace);
  const isInside =
    project !== undefined && cwd !== project && isAtOrUnder(cwd, project) && !isAtOrUnder(cwd, workspace.root);
  // A nested repo is a project of its own.
  return isInside && findRepo(cwd)?.path === project ? cwd : project;
}

function targetsOf(
  { target, shared, carry, from, issue, pr, command: isCommand }: SpawnInput,
  { workspace, cwd }: Context,
): string[] {
  const ways = Object.entries({ shared, carry, from, pr }).flatMap(([name, value]) =>
    value || value === '' ? `--${name}` : [],
  );
  if (ways.length > 1)
    throw usageError(
      `${ways[0]} and ${ways[1]} exclude each other.`,
      'Each says which files it starts with. Leave out one of them.',
    );
  if (issue && (pr || isCommand))
    throw usageError(`--issue and ${pr ? '--pr' : '--command'} exclude each other.`, 'Leave out one of them.');
  const fallback = defaultFolder(workspace, cwd);
  const lists = [target.map((path) => expandHome(path)), targetsByVariable(), fallback ? [fallback] : []];
  const targets = lists.find((list) => list.length) ?? [];
  if (!targets.length && (ways[0] || issue))
    throw usageError(`${ways[0] ?? '--issue'} needs a target.`, 'Name a repo with --target.');
  return targets;
}

function sourceOf(input: SpawnInput, context: Context): Promise<Source> | undefined {
  const [folder] = targetsOf(input, context);
  if (!folder || !(input.issue || input.pr)) return undefined;
  context.progress('Asking gh');
  return findSource(folder, input);
}

function requestOf(input: SpawnInput, source: Source | undefined, context: Context, taken: string[]): SpawnRequest {
  const { root, cwd, harnesses } = context;
  const { model, args, headless, shared, carry } = input;
  const prompt = source?.prompt ?? input.prompt;
  if (prompt === undefined) {
    const example = command('spawn', 'Add rate limiting to login');
    throw usageError("missing required argument 'prompt'", `For example: ${example}`);
  }
  // With a prompt alone, the name and the harness are chosen here.
  const name = input.name ?? nameFor(root, input.prompt ?? source?.item.title ?? prompt, taken);
  const harness = input.harness ?? (input.name === undefined ? harnessChoices(root, harnesses)[0] : undefined);
  return {
    ...{ name, prompt, harness, model, args, headless },
    targets: targetsOf(input, context),
    steering: steeringOf(input, cwd),
    mode: shared ? 'shared' : carry ? 'carry' : 'worktree',
    from: source?.request ?? input.from,
    limits: limitsOf(input),
    targetBranch: targetBranchByVariable(),
  };
}

/** Another spawn can take a name that was made for this one, which then makes the next. */
async function start(
  input: SpawnInput,
  source: Source | undefined,
  context: Context,
  taken: string[] = [],
): Promise<Spawned> {
  const request = requestOf(input, source, context, taken);
  try {
    return await interruptible((stop) => spawnAgent(request, context, stop));
  } catch (error) {
    if (input.name !== undefined || errorCode(error) !== 'name_taken') throw error;
    return start(input, source, context, [...taken, request.name]);
  }
}

async function plan(input: SpawnInput, context: Context): Promise<Plan> {
  const source = await sourceOf(input, context);
  const { name, targets, from } = requestOf(input, source, context, []);
  if (source) return sourcePlan(source);
  const place = targets.length
    ? `${input.shared ? '' : 'a new worktree of '}${targets.join(' and ')}`
    : 'a folder of its own';
  return { title: `Start ${name}?`, lines: [`It works in ${place}${from ? `, from ${from}` : ''}.`], files: [] };
}

async function apply(input: SpawnInput, context: Context, approved?: Plan): Promise<Result> {
  const source = await sourceOf(input, context);
  if (source && approved && approved.fingerprint !== sourcePlan(source).fingerprint)
    throw new Refusal(
      'plan_changed',
      `The ${source.label} has changed since it was shown. Nothing was started.`,
      'Read it again.',
    );
  if (source?.request?.isForeign && !approved && !input.yes)
    throw new Refusal(
      'needs_confirmation',
      `${foreignText(source)} Nothing was started.`,
      `Read it with \`gh pr diff ${input.pr}\`, and add --yes to go ahead.`,
    );
  const { agent, harness, headless, cwd, remarks } = await start(input, source, context);
  const { name } = agent;
  const view = viewAgent(agent);
  if (input.harness && harness !== configuredHarness(context.root)) rememberHarness(harness);
  const place = `${headless ? 'headless' : 'in a tmux window'}, working in ${cwd}`;
  return {
    message: [
      `Started ${name} (${harness}) ${place}.`,
      ...remarks,
      ...(source && !approved ? sourceLines(source) : []),
    ].join('\n'),
    data: { ...publicView(view), agent: name, headless, cwd, remarks },
    next: [command(headless ? 'wait' : 'attach', name), command('log', name)],
  };
}

export const spawn = defineAction({
  usage: 'spawn [name] [prompt] [args...]',
  summary: 'Start an agent, in a worktree of its own. A prompt alone will do. Arguments after -- go to the harness',
  examples: [
    'spawn auth "Add rate limiting to login"',
    'spawn "Mend the flaky cart test"',
    'spawn --issue 12',
    'spawn "Answer the review" --pr 34',
    'spawn fix "Mend the flaky test" --harness claude --carry --max-turns 30 -- --permission-mode acceptEdits',
  ],
  options: {
    '--harness <name>': `${namesOf(HARNESSES)} (default: from the config, else ${DEFAULT_HARNESS})`,
    '--model <model>': "the model, by the harness's name for it",
    ...PROMPT_OPTIONS,
    '--from <ref>': "begin on this branch or commit, and not on your checkout's HEAD",
    '--issue <n>': 'give it the text of this issue, after the prompt if there is one',
    '--pr <n>': 'begin on this pull request, to which merge --pr then pushes',
    '--shared': 'work in the target itself, not in a new worktree',
    '--carry': "bring the target's uncommitted work into the worktree",
    '--headless': 'no pane: run the prompt and exit',
    ...LIMIT_OPTIONS,
  },
  lists: {
    '--target <dir>': 'the git checkout to work on, or a folder in it to start in; by default where you are',
    ...IMAGE_OPTION,
  },
  effect: 'changes',
  fromWords(before, after): object {
    const [first = ''] = before;
    const isPromptAlone = before.length === 1 && /^\/|\s/.test(first.trim());
    const [name, prompt, ...args] = [...(isPromptAlone ? [undefined] : []), ...before, ...after];
    return { name, prompt, args };
  },
  input: SpawnSchema,
  asksIfAttended: ({ issue, pr }) => !!(issue || pr),
  plan,
  apply,
});
