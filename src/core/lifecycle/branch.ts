import { existsSync } from 'node:fs';
import { listFolder } from '../../data/os/files';
import { readConfig } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import { requireTrusted } from '../../data/store/project';
import { droppedText } from '../../domain/prompt';
import { explanationOf, Refusal } from '../../domain/refusal';
import { loadState, readState, recordedByOlder } from '../fleet/state';
import { isInstalled } from '../harness/lookup';
import { queueMessage } from '../record/inbox';
import { recordSafely, withRecording } from '../record/recording';
import { exclusively } from '../runtime/action-lock';
import type { OperationContext } from '../runtime/context';
import { stopAgent } from '../runtime/control';
import { ensureSupervisor, nearbyPane } from '../runtime/supervisor/start';
import { vetPrompt } from '../runtime/vet';
import { type BranchPlan, type BranchRequest, planBranch } from './branch-plan';
import { copyAgent } from './copy-agent';
import { clearAbandoned, createAgent, requireFreeName } from './create-agent';

export interface Branched extends BranchPlan {
  agent: AgentPaths;
  /** Sentences on what its worktrees lack, and on what became of the source. */
  remarks: string[];
}

/** An agent that a usage limit holds hands its work over to a branch in another harness. */
export function takesOver(source: AgentPaths, { changesHarness }: BranchPlan): boolean {
  const { limit } = readState(source);
  return changesHarness && limit !== null && !limit.continuedAs;
}

/** Left as it is, it would do the same work again at the reset: Claude Code goes on then by itself. */
async function retire(source: AgentPaths, name: string): Promise<string[]> {
  try {
    withRecording(source, (recording) => recording.emit({ event: 'limit_left', other: name }));
    const { dropped } = await exclusively(source, () => stopAgent(source));
    return [
      `Stopped ${source.name}, so that it does not start again when its usage limit resets.`,
      ...dropped.map((message) => droppedText(source.name, message)),
    ];
  } catch (error) {
    return [`${source.name} was not stopped, and may start again when its usage limit resets: ${explanationOf(error)}`];
  }
}

/** Refuses a model that its harness lacks, and a mode that would not hold there or with these arguments. */
async function vetSettings(request: BranchRequest, plan: BranchPlan, headless: boolean): Promise<void> {
  const { spec, harness, changesHarness } = plan;
  if (!harness?.driving || !isInstalled(harness)) return;
  const mode = changesHarness || request.args?.length ? spec.mode : undefined;
  const cwd = [spec.cwd, spec.targets[0]?.project].find((path) => path && existsSync(path)) ?? request.source.root;
  await vetPrompt({ text: '', mode, model: request.model }, harness, { ...spec, cwd, headless });
}

/** Creates an agent from a checkpoint of another. If that fails or `stop` fires, nothing of it is left. */
export async function branchAgent(
  request: BranchRequest,
  context: OperationContext,
  stop?: AbortSignal,
): Promise<Branched> {
  const { source, name, prompt } = request;
  const { root } = context;
  await clearAbandoned(root);
  const agent = requireFreeName(root, name);
  if (listFolder(agent.dir).length) {
    throw new Refusal('name_taken', `The folder agents/${name} has files in it.`, 'Choose another name.');
  }
  const plan = planBranch(request, context);
  const { spec, harness, from, changesHarness } = plan;
  for (const { project } of spec.targets) requireTrusted(readConfig(root), project);
  const { state, older } = loadState(source);
  if (older.length) throw recordedByOlder(source);
  const { pane } = state.launch;
  const hasPane = !spec.headless && nearbyPane(pane) !== undefined;
  const runs = prompt !== undefined || (harness && hasPane && isInstalled(harness));
  await vetSettings(request, plan, !hasPane);

  const remarks = await createAgent(
    name,
    {
      sandbox: spec.sandbox,
      fill: (created, preparation) => copyAgent({ ...plan, source, created }, preparation),
      start: () =>
        withRecording(agent, (recording) => {
          recording.note({ event: 'pane_inherited', pane: runs ? pane : null });
          if (prompt !== undefined) queueMessage(recording, { text: prompt });
          if (runs) ensureSupervisor(recording);
          else
            recording.emit({
              event: 'stopped',
              reason: 'not_started',
              message: harness ? 'a new branch: send it a message' : 'a new branch',
            });
        }),
    },
    context,
    stop,
  );
  const message = changesHarness ? `${name} continued from here in ${harness?.title}` : `${name} branched here`;
  recordSafely(source, (recording) => recording.emit({ event: 'branch', to: from.turn, other: name, message }));
  if (takesOver(source, plan)) remarks.push(...(await retire(source, name)));
  return { ...plan, agent, remarks };
}
