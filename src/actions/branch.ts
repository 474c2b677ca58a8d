import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { queueMessage } from '../core/agent/inbox';
import { logOperation, noteNotStarted, notePane } from '../core/agent/operations';
import { recordSafely, specOf, withRecording } from '../core/agent/recording';
import { readState } from '../core/agent/state';
import { makeBranch } from '../core/operations/branch';
import { checkpointsOnLine, requireCheckpoint } from '../core/operations/points';
import { deliver } from '../core/runtime/control';
import { conversationAt } from '../core/runtime/conversation';
import { harnessOf, isInstalled, launchableHarness, requireInstalled } from '../core/runtime/lookup';
import { ensureSupervisor, nearbyPane } from '../core/runtime/supervisor/start';
import { listFolder } from '../data/os/files';
import { readTimeline } from '../data/store/audit-tail';
import { readLedger } from '../data/store/ledger';
import type { AgentPaths } from '../data/store/paths';
import { findAgent } from '../data/store/workspace';
import type { Checkpoint } from '../domain/checkpoint';
import { Refusal } from '../domain/refusal';
import { pointName } from '../domain/timeline';
import { type Context, defineAction, type Result } from './action';
import { branchInPlace, planInPlace } from './branch-in-place';
import { needsCheckpoints } from './going-back';
import { command, flag, promptText, turn } from './inputs';
import { createAgent, requireFreeName } from './new-agent';
import { publicView } from './status';

const BranchSchema = v.object({
  agent: v.string(),
  name: v.string(),
  turn: v.optional(turn),
  prompt: v.optional(promptText),
  inPlace: flag,
  force: flag,
});
type Branch = v.InferOutput<typeof BranchSchema>;

function origin(source: AgentPaths, ledger: readonly Checkpoint[], chosen: Branch['turn']): Checkpoint {
  const newest = (): number | null => checkpointsOnLine(readTimeline(source.audit), ledger).at(-1)?.turn ?? null;
  return requireCheckpoint(source, ledger, chosen === undefined ? newest() : chosen);
}

function branchOff({ agent: sourceName, name, turn: chosen, prompt }: Branch, context: Context): Result {
  const { root, workspace, harnesses, progress } = context;
  const source = findAgent(root, sourceName);
  if (listFolder(requireFreeName(root, name).dir).length) {
    throw new Refusal('name_taken', `The folder agents/${name} has files in it.`, 'Choose another name.');
  }
  const [spec, ledger] = [specOf(source), readLedger(source)];
  const from = origin(source, ledger, chosen);
  if (prompt !== undefined) requireInstalled(launchableHarness(harnesses, source.name, spec));
  const harness = harnessOf(harnesses, spec);
  const past = conversationAt(source, harness, from);
  const conversation = typeof past === 'string' ? null : past;
  const { pane } = readState(source);
  const runs =
    prompt !== undefined || (harness && !spec.headless && isInstalled(harness) && nearbyPane(pane) !== undefined);

  const { agent, remarks } = createAgent(workspace, name, (created, made) => {
    const told = makeBranch({ source, spec, ledger, from, conversation, agent: created, made, progress });
    withRecording(created, (recording) => {
      notePane(recording, runs ? pane : null);
      if (prompt !== undefined) queueMessage(recording, { text: prompt });
      if (runs) ensureSupervisor(recording);
      else noteNotStarted(recording, harness ? 'a new branch: send it a message' : 'a new branch');
    });
    return { agent: created, remarks: told };
  });
  recordSafely(source, (recording) =>
    logOperation(recording, { event: 'branch', to: from.turn, other: name, message: `${name} branched here` }),
  );
  const scope = conversation
    ? 'with its files and conversation.'
    : `files only. There is no conversation to bring along: ${past}.`;
  return {
    message: [`${name} is a branch of ${source.name} at ${pointName(from.turn)}, ${scope}`, ...remarks].join('\n'),
    data: {
      ...publicView(viewAgent(agent)),
      agent: name,
      source: source.name,
      turn: from.turn,
      conversation: !!conversation,
      remarks,
    },
    next: [
      ...(harness && prompt === undefined ? [`${command('send', name)} "…"`] : []),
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
    const from = origin(agent, readLedger(agent), input.turn);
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
