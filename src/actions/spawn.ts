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
import { errorCode, usageError } from '../domain/refusal';
import { HARNESSES } from '../harnesses/list';
import { type Context, defineAction, type Result } from './action';
import {
  command,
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
  words,
} from './inputs';
import { publicView } from './status';

const SpawnSchema = v.object({
  name: optionalText,
  prompt: v.optional(promptText),
  harness: optionalText,
  model: v.optional(modelName),
  target: repeated,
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

function requestOf(input: SpawnInput, { workspace, root, cwd, harnesses }: Context, taken: string[]): SpawnRequest {
  const { prompt, model, args, headless, shared, carry } = input;
  if (prompt === undefined) {
    const example = command('spawn', 'Add rate limiting to login');
    throw usageError("missing required argument 'prompt'", `For example: ${example}`);
  }
  // With a prompt alone, the name and the harness are chosen here.
  const name = input.name ?? nameFor(root, prompt, taken);
  const harness = input.harness ?? (input.name === undefined ? harnessChoices(root, harnesses)[0] : undefined);
  if (shared && carry)
    throw usageError('--shared and --carry exclude each other.', 'A shared tree has your uncommitted work already.');
  const fallback = defaultFolder(workspace, cwd);
  const targets =
    [input.target.map((path) => expandHome(path)), targetsByVariable(), fallback ? [fallback] : []].find(
      (list) => list.length,
    ) ?? [];
  if (!targets.length && (shared || carry))
    throw usageError('--shared and --carry need a target.', 'Name a repo with --target.');
  const mode = shared ? 'shared' : carry ? 'carry' : 'worktree';
  const targetBranch = targetBranchByVariable();
  const steering = steeringOf(input, cwd);
  return {
    steering,
    name,
    prompt,
    harness,
    model,
    args,
    headless,
    targets,
    mode,
    limits: limitsOf(input),
    targetBranch,
  };
}

/** Another spawn can take a name that was made for this one, which then makes the next. */
async function start(input: SpawnInput, context: Context, taken: string[] = []): Promise<Spawned> {
  const request = requestOf(input, context, taken);
  try {
    return await interruptible((stop) => spawnAgent(request, context, stop));
  } catch (error) {
    if (input.name !== undefined || errorCode(error) !== 'name_taken') throw error;
    return start(input, context, [...taken, request.name]);
  }
}

async function apply(input: SpawnInput, context: Context): Promise<Result> {
  const { agent, harness, headless, cwd, remarks } = await start(input, context);
  const { name } = agent;
  const view = viewAgent(agent);
  if (input.harness && harness !== configuredHarness(context.root)) rememberHarness(harness);
  const place = `${headless ? 'headless' : 'in a tmux window'}, working in ${cwd}`;
  return {
    message: [`Started ${name} (${harness}) ${place}.`, ...remarks].join('\n'),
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
    'spawn fix "Mend the flaky test" --harness claude --carry --max-turns 30 -- --permission-mode acceptEdits',
  ],
  options: {
    '--harness <name>': `${namesOf(HARNESSES)} (default: from the config, else ${DEFAULT_HARNESS})`,
    '--model <model>': "the model, by the harness's name for it",
    ...PROMPT_OPTIONS,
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
  apply,
});
