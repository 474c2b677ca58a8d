import { listFolder } from '../../data/os/files';
import { readTimeline } from '../../data/store/audit-tail';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { Checkpoint } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { queueMessage } from '../agent/inbox';
import { logOperation, noteNotStarted, notePane } from '../agent/operations';
import { recordSafely, specOf, withRecording } from '../agent/recording';
import { readState } from '../agent/state';
import { conversationAt } from '../runtime/conversation';
import { harnessOf, isInstalled, launchableHarness, requireInstalled } from '../runtime/lookup';
import { ensureSupervisor, nearbyPane } from '../runtime/supervisor/start';
import type { OperationContext } from './context';
import { copyAgent } from './copy-agent';
import { clearAbandoned, createAgent, requireFreeName } from './create-agent';
import { checkpointsOnLine, requireCheckpoint } from './points';

export interface BranchRequest {
  source: AgentPaths;
  name: string;
  /** Where to go on from. By default, the newest turn. */
  turn?: Parameters<typeof requireCheckpoint>[2];
  prompt?: string;
}

export interface Branched {
  agent: AgentPaths;
  from: Checkpoint;
  /** Why it got the files alone. null if it has the conversation too. */
  whyNoConversation: string | null;
  /** We can run its harness, so a message would start it. */
  launchable: boolean;
  /** Sentences on what its worktrees lack. */
  remarks: string[];
}

export function branchPoint({ source, turn }: BranchRequest, ledger = readLedger(source)): Checkpoint {
  const newest = (): number | null => checkpointsOnLine(readTimeline(source.audit), ledger).at(-1)?.turn ?? null;
  return requireCheckpoint(source, ledger, turn === undefined ? newest() : turn);
}

/** Creates an agent from a checkpoint of another. If that fails or `stop` fires, nothing of it is left. */
export async function branchAgent(
  request: BranchRequest,
  context: OperationContext,
  stop?: AbortSignal,
): Promise<Branched> {
  const { source, name, prompt } = request;
  const { root, harnesses } = context;
  await clearAbandoned(root);
  const agent = requireFreeName(root, name);
  if (listFolder(agent.dir).length) {
    throw new Refusal('name_taken', `The folder agents/${name} has files in it.`, 'Choose another name.');
  }
  const [spec, ledger] = [specOf(source), readLedger(source)];
  const from = branchPoint(request, ledger);
  if (prompt !== undefined) requireInstalled(launchableHarness(harnesses, source.name, spec));
  const harness = harnessOf(harnesses, spec);
  const past = conversationAt(source, harness, from);
  const conversation = typeof past === 'string' ? null : past;
  const { pane } = readState(source);
  const runs =
    prompt !== undefined || (harness && !spec.headless && isInstalled(harness) && nearbyPane(pane) !== undefined);

  const remarks = await createAgent(
    name,
    {
      fill: (created, preparation) => copyAgent({ source, spec, ledger, from, conversation, created }, preparation),
      start: () =>
        withRecording(agent, (recording) => {
          notePane(recording, runs ? pane : null);
          if (prompt !== undefined) queueMessage(recording, { text: prompt });
          if (runs) ensureSupervisor(recording);
          else noteNotStarted(recording, harness ? 'a new branch: send it a message' : 'a new branch');
        }),
    },
    context,
    stop,
  );
  recordSafely(source, (recording) =>
    logOperation(recording, { event: 'branch', to: from.turn, other: name, message: `${name} branched here` }),
  );
  return { agent, from, whyNoConversation: typeof past === 'string' ? past : null, launchable: !!harness, remarks };
}
