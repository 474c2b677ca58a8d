import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { specOf } from '../core/agent/recording';
import { branchAgent, branchPoint } from '../core/operations/branch';
import { requireFreeName } from '../core/operations/create-agent';
import { deliver } from '../core/runtime/control';
import { launchableHarness } from '../core/runtime/lookup';
import { interruptible } from '../data/os/interruption';
import { findAgent } from '../data/store/workspace';
import { pointName } from '../domain/timeline';
import { type Context, defineAction, type Result } from './action';
import { branchInPlace, planInPlace } from './branch-in-place';
import { command, flag, promptText, turn } from './inputs';
import { needsCheckpoints } from './restore-wording';
import { publicView } from './status';

const BranchSchema = v.object({
  agent: v.string(),
  name: v.string(),
  turn: v.optional(turn),
  prompt: v.optional(promptText),
  inPlace: flag,
  force: flag,
});
type BranchInput = v.InferOutput<typeof BranchSchema>;

async function branchOff(input: BranchInput, context: Context): Promise<Result> {
  const { name, prompt } = input;
  const source = findAgent(context.root, input.agent);
  const { agent, from, whyNoConversation, launchable, remarks } = await interruptible((stop) =>
    branchAgent({ source, name, turn: input.turn, prompt }, context, stop),
  );
  const scope =
    whyNoConversation === null
      ? 'with its files and conversation.'
      : `files only. There is no conversation to bring along: ${whyNoConversation}.`;
  return {
    message: [`${name} is a branch of ${source.name} at ${pointName(from.turn)}, ${scope}`, ...remarks].join('\n'),
    data: {
      ...publicView(viewAgent(agent)),
      agent: name,
      source: source.name,
      turn: from.turn,
      conversation: whyNoConversation === null,
      remarks,
    },
    next: [
      ...(launchable && prompt === undefined ? [`${command('send', name)} "…"`] : []),
      command('compare', source.name, name),
    ],
  };
}

export const branch = defineAction({
  usage: 'branch <agent> <name>',
  group: 'Go back',
  summary: "Start a new agent from a turn, with that turn's files and conversation",
  examples: [
    'branch auth auth-b --turn 12 --prompt "Use a token bucket instead"',
    'branch auth second-try --in-place --turn 3',
  ],
  options: {
    '--turn <turn>': 'the turn to go on from, or "start" (default: the newest)',
    '--prompt <text>': 'its first message',
    '--in-place': 'move the same agent onto a new git branch',
    '--force': 'with --in-place: overwrite files in conflict, after saving them',
  },
  effect: 'changes',
  overwrites: ({ inPlace, turn: chosen }) => inPlace && chosen !== undefined,
  input: BranchSchema,
  unavailable: needsCheckpoints,
  plan({ agent: name, inPlace, ...input }, context) {
    const agent = findAgent(context.root, name);
    if (inPlace) return planInPlace({ turn: undefined, ...input, agent }, context);
    requireFreeName(context.root, input.name);
    const from = branchPoint({ ...input, source: agent });
    return {
      title: `Branch ${input.name} from ${name} at ${pointName(from.turn)}?`,
      lines: [`${name} is not disturbed.`],
      files: [],
    };
  },
  async apply(input, context, approved) {
    if (!input.inPlace) return branchOff(input, context);
    const agent = findAgent(context.root, input.agent);
    if (input.prompt !== undefined) launchableHarness(context.harnesses, agent.name, specOf(agent));
    const result = await branchInPlace({ turn: undefined, ...input, agent }, context, approved);
    if (input.prompt !== undefined) deliver(agent, context.harnesses, { text: input.prompt });
    return result;
  },
});
