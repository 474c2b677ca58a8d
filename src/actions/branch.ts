import { quote } from 'shell-quote';
import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { readState } from '../core/fleet/state';
import { quotaRemarks } from '../core/harness/account';
import { launchableHarness } from '../core/harness/lookup';
import { branchAgent, takesOver } from '../core/lifecycle/branch';
import { type BranchPlan, type BranchRequest, planBranch, restraintOf } from '../core/lifecycle/branch-plan';
import { requireFreeName } from '../core/lifecycle/create-agent';
import { specOf } from '../core/record/recording';
import { branchAtRequest, branchHere, requireNewBranch } from '../core/restore/branch-in-place';
import { interruptAndRestore, planRollback, type RestoreRequest } from '../core/restore/rollback';
import { deliver } from '../core/runtime/send';
import { interruptible } from '../data/os/interruption';
import type { AgentPaths } from '../data/store/paths';
import { findAgent } from '../data/store/workspace';
import type { Point } from '../domain/checkpoint';
import type { Plan } from '../domain/plan';
import { usageError } from '../domain/refusal';
import { pointName } from '../domain/timeline';
import { HARNESSES } from '../harnesses/list';
import { type Context, defineAction, type Result } from './action';
import { resolvePoint } from './check';
import { command, flag, modelName, namesOf, optionalText, promptText, turnOrPassing, words } from './inputs';
import { restorePlan, restoreResult } from './restore-wording';
import { publicView } from './status';

const BranchSchema = v.object({
  agent: v.string(),
  name: v.string(),
  turn: v.optional(turnOrPassing),
  prompt: v.optional(promptText),
  harness: optionalText,
  model: v.optional(modelName),
  promptsOnly: flag,
  args: words,
  inPlace: flag,
  keepConflicts: flag,
  force: flag,
});
type BranchInput = Omit<v.InferOutput<typeof BranchSchema>, 'turn'> & { turn?: Point };

function requestOf(input: BranchInput, { root }: Context): BranchRequest {
  const { agent, inPlace: _, force: __, keepConflicts: ___, ...request } = input;
  return { ...request, source: findAgent(root, agent) };
}

function requireSameHarness({ harness, model, promptsOnly, args }: BranchInput): void {
  if (harness === undefined && model === undefined && !promptsOnly && !args.length) return;
  throw usageError('--in-place keeps the harness, the model and the conversation.', 'Leave it out, for a new agent.');
}

/** Where the conversation goes and what it loses. The plan and the result both say it. */
function conversationLines({ source, promptsOnly }: BranchRequest, plan: BranchPlan): string[] {
  const { spec, sourceSpec, harness, changesHarness, conversation } = plan;
  const remarks = typeof conversation === 'string' ? [] : (conversation.remarks ?? []);
  if (!changesHarness) return remarks;
  const restraint = restraintOf(source);
  const modeLine = spec.mode
    ? `It stays in ${spec.mode} mode.`
    : `${harness?.title} has no ${restraint} mode, so it may edit files.`;
  const settings = sourceSpec.args.length ? `, arguments (${quote(sourceSpec.args)})` : '';
  return [
    `The ${promptsOnly ? 'prompts go' : 'conversation goes'} to the provider of ${harness?.title}'s model${spec.model ? ` ${spec.model}` : ''}, which may be another provider than before.`,
    `Left out: ${promptsOnly ? 'replies, tool calls, ' : ''}thinking, and the model${settings} and permissions of ${source.name}.`,
    ...(spec.args.length ? [`${harness?.title} runs with ${quote(spec.args)}.`] : []),
    ...(restraint ? [modeLine] : []),
    ...remarks,
  ];
}

/** A branch in the same harness keeps its source's log-in. */
function quotaLines({ source }: BranchRequest, { spec, changesHarness }: BranchPlan, context: Context): string[] {
  return quotaRemarks(context.root, context.harnesses, spec, changesHarness ? null : readState(source).launch.home);
}

function scopeOf({ promptsOnly }: BranchRequest, { conversation }: BranchPlan): string {
  if (typeof conversation === 'string') return `files only. There is no conversation to bring along: ${conversation}.`;
  return `with its files and ${promptsOnly ? 'its prompts alone' : 'conversation'}.`;
}

async function branchOff(input: BranchInput, context: Context): Promise<Result> {
  const { name, prompt } = input;
  const request = requestOf(input, context);
  const { source } = request;
  const branched = await interruptible((stop) => branchAgent(request, context, stop));
  const { agent, from, harness, changesHarness, conversation } = branched;
  const remarks = [
    ...conversationLines(request, branched),
    ...branched.remarks,
    ...quotaLines(request, branched, context),
  ];
  const relation = changesHarness
    ? `continues ${source.name} in ${harness?.title} from`
    : `is a branch of ${source.name} at`;
  return {
    message: [`${name} ${relation} ${pointName(from.turn)}, ${scopeOf(request, branched)}`, ...remarks].join('\n'),
    data: {
      ...publicView(viewAgent(agent)),
      agent: name,
      source: source.name,
      turn: from.turn,
      conversation: typeof conversation !== 'string' && !request.promptsOnly,
      remarks,
    },
    next: [
      ...(harness && prompt === undefined ? [`${command('send', name)} "…"`] : []),
      command('compare', source.name, name),
    ],
  };
}

function restoreAt(agent: AgentPaths, point: Point, input: BranchInput, { cwd }: Context): RestoreRequest {
  const { name, keepConflicts, force } = input;
  return branchAtRequest(agent, name, point, { only: [], keep: [], keepConflicts, force, cwd });
}

/** Without a turn, the agent stays where it stands. */
function planInPlace(agent: AgentPaths, input: BranchInput, context: Context): Plan {
  const { name, turn } = input;
  const title = `Move ${agent.name} onto a new branch ${name}`;
  if (turn === undefined) {
    requireNewBranch(agent, name);
    return { title: `${title}?`, lines: ['No file changes.'], files: [] };
  }
  const preview = planRollback(restoreAt(agent, turn, input, context), context.harnesses);
  return restorePlan(`${title}, at ${pointName(turn)}?`, preview);
}

async function branchInPlace(
  agent: AgentPaths,
  input: BranchInput,
  context: Context,
  approved?: Plan,
): Promise<Result> {
  const { name, turn } = input;
  const message = `${agent.name} is on the new branch ${name}.`;
  if (turn === undefined) {
    await branchHere(agent, name);
    return { message, data: { agent: agent.name }, next: [command('log', agent.name)] };
  }
  const restored = await interruptAndRestore(() => restoreAt(agent, turn, input, context), context, approved);
  return restoreResult(message, restored);
}

export const branch = defineAction({
  usage: 'branch <agent> <name> [args...]',
  summary:
    "Start a new agent from a turn, with that turn's files and conversation, in the same harness or another. Arguments after -- go to the harness",
  examples: [
    'branch auth auth-b --turn 12 --prompt "Use a token bucket instead"',
    'branch auth auth-codex --harness codex --prompt "Go on" -- -s workspace-write',
    'branch auth second-try --in-place --turn 3',
  ],
  options: {
    '--turn <turn>': 'the turn to go on from, "start" or "passing" (default: the newest)',
    '--prompt <text>': 'its first message',
    '--harness <name>': `continue in ${namesOf(HARNESSES)} (default: the same)`,
    '--model <model>': "the model, by the harness's name for it",
    '--prompts-only': 'give it the files and the prompts, and no reply or tool call',
    '--in-place': 'move the same agent onto a new git branch',
    '--keep-conflicts': 'with --in-place: leave every file in conflict as it is',
    '--force': 'with --in-place: overwrite files in conflict, after saving them',
  },
  effect: 'changes',
  overwrites: ({ inPlace, turn: chosen }) => inPlace && chosen !== undefined,
  fromWords([agent, name, stray], args) {
    if (stray !== undefined)
      throw usageError(
        `One word too many: ${JSON.stringify(stray)}.`,
        'A turn follows --turn, and arguments for the harness follow --.',
      );
    // `--` may also stand before a name, to keep it from being read as a flag.
    const [first, second, ...rest] = [...[agent, name].filter((word) => word !== undefined), ...args];
    return { agent: first, name: second, args: rest };
  },
  input: BranchSchema,
  async plan(typed, context) {
    const input = { ...typed, turn: await resolvePoint(typed.agent, typed.turn, context) };
    const request = requestOf(input, context);
    const { source, name } = request;
    if (input.inPlace) {
      requireSameHarness(input);
      return { ...planInPlace(source, input, context), data: { turn: input.turn } };
    }
    requireFreeName(context.root, name);
    const plan = planBranch(request, context);
    const point = pointName(plan.from.turn);
    const fate = takesOver(source, plan)
      ? 'is stopped, so that it does not start again when its usage limit resets'
      : 'is not disturbed';
    return {
      title: plan.changesHarness
        ? `Continue ${source.name} in ${plan.harness?.title} as ${name}, from ${point}?`
        : `Branch ${name} from ${source.name} at ${point}?`,
      lines: [...conversationLines(request, plan), `${source.name} ${fate}.`, ...quotaLines(request, plan, context)],
      files: [],
      data: { turn: plan.from.turn },
    };
  },
  async apply(typed, context, approved) {
    const input = { ...typed, turn: await resolvePoint(typed.agent, typed.turn, context, approved) };
    if (!input.inPlace) return branchOff(input, context);
    requireSameHarness(input);
    const agent = findAgent(context.root, input.agent);
    if (input.prompt !== undefined) launchableHarness(context.harnesses, agent.name, specOf(agent));
    const result = await branchInPlace(agent, input, context, approved);
    if (input.prompt !== undefined) deliver(agent, context.harnesses, { text: input.prompt });
    return result;
  },
});
