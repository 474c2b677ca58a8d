import { readTimeline } from '../../data/store/audit-tail';
import { readConfig } from '../../data/store/config';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import { type Checkpoint, checkpointId, type Point } from '../../domain/checkpoint';
import { command } from '../../domain/command';
import type { Mode } from '../../domain/prompt';
import { Refusal } from '../../domain/refusal';
import { listAll } from '../../domain/text';
import { conversationAt, markedWith } from '../conversation/past';
import { checkpointsOnLine, requireCheckpoint } from '../fleet/points';
import { readState } from '../fleet/state';
import type { PastConversation } from '../harness/conversation';
import type { Harness, Harnesses } from '../harness/harness';
import { harnessNamed, harnessOf, isInstalled, launchableHarness, requireInstalled } from '../harness/lookup';
import { specOf } from '../record/recording';
import type { OperationContext } from '../runtime/context';
import { requireEnforceable } from '../runtime/cost-limit';
import { requireSandboxable } from '../runtime/sandbox/launch';

export interface BranchRequest {
  source: AgentPaths;
  name: string;
  /** Where to go on from. By default, the newest turn, with the conversation as it is now. */
  turn?: Point;
  prompt?: string;
  /** By default, those of the source. */
  harness?: string;
  model?: string;
  /** For the harness, after those that it has anyway. */
  args?: string[];
  /** It is given the source's prompts, and no reply or tool call. */
  promptsOnly?: boolean;
}

/** What a branch will be made of. Working it out writes nothing. */
export interface BranchPlan {
  /** The source's, with the harness, the model and the arguments of the branch. */
  spec: AgentSpec;
  sourceSpec: AgentSpec;
  /** Absent where we cannot launch it. */
  harness: Harness | undefined;
  changesHarness: boolean;
  /** The source's checkpoints, as the branch inherits them. */
  ledger: Checkpoint[];
  from: Checkpoint;
  /** Or why it gets the files alone. */
  conversation: PastConversation | string;
}

function branchPoint({ source, turn }: BranchRequest, ledger: readonly Checkpoint[]): Checkpoint {
  const newest = (): number | null => checkpointsOnLine(readTimeline(source.audit), ledger).at(-1)?.turn ?? null;
  return requireCheckpoint(source, ledger, turn === undefined ? newest() : turn);
}

/** The newest turn's checkpoint with today's conversation, if that has changed since, as by `/compact` or `/clear`. */
function movedOn(source: AgentPaths, ledger: readonly Checkpoint[], newest: Checkpoint): Checkpoint | undefined {
  const { head, conversation, recording } = readState(source);
  if (!recording || head !== newest.turn || conversation?.origin) return undefined;
  const since = ledger.findLast(({ id, kind }) => id === newest.id || kind === 'restored');
  const isSame = (['file', 'bytes', 'mark'] as const).every(
    (key) => conversation?.[key] === since?.conversation?.[key],
  );
  return isSame ? undefined : { ...newest, conversation };
}

/** The mode that keeps it from editing freely. `ask` counts where the user chose it, and not as a harness's default. */
export function restraintOf(agent: AgentPaths): Mode | undefined {
  const { mode } = specOf(agent);
  if ((readState(agent).mode ?? mode) === 'plan') return 'plan';
  return mode === 'ask' ? mode : undefined;
}

/** One harness's model and arguments mean nothing to another, and its permissions must not spread. */
function specFor(request: BranchRequest, spec: AgentSpec, { root, harnesses }: OperationContext): AgentSpec {
  const { model, args = [] } = request;
  const { name: harness } = request.harness ? harnessNamed(harnesses, request.harness) : { name: spec.harness };
  const driving = harnessOf(harnesses, { harness })?.driving;
  if (harness === spec.harness) {
    // A mode goes before the arguments, and these may be meant to allow less.
    const namesMode = args.some((word) => driving?.modeArgument?.test(word));
    const mode = namesMode && spec.mode !== 'plan' ? undefined : spec.mode;
    return { ...spec, mode, model: model ?? spec.model, args: [...spec.args, ...args] };
  }
  const restraint = restraintOf(request.source);
  const mode = restraint && driving?.modes[restraint] ? restraint : undefined;
  const config = readConfig(root);
  const usualModel = harness === config.harness ? config.model : undefined;
  return { ...spec, harness, mode, model: model ?? usualModel, args: [...(config.args[harness] ?? []), ...args] };
}

function promptsOnlyOffer({ source, name, turn }: BranchRequest, from: Checkpoint, harness: string): string {
  const point = typeof turn === 'string' ? checkpointId(from) : String(from.turn ?? 'start');
  const words = ['branch', source.name, name, '--turn', point, '--harness', harness, '--prompts-only'];
  return `\`${command(...words)}\` makes a branch with the files and the prompts alone.`;
}

function requireOtherInstalled(request: BranchRequest, from: Checkpoint, wanted: Harness, all: Harnesses): void {
  if (isInstalled(wanted)) return;
  const others = all.filter((harness) => harness.program && isInstalled(harness)).map(({ name }) => name);
  const fallback = harnessOf(all, specOf(request.source))?.name ?? others[0];
  const hint = [
    `Install it with \`${wanted.program?.install}\`${others.length ? `, or choose ${listAll(others, 'or')}` : ''}.`,
    fallback && promptsOnlyOffer(request, from, fallback),
  ];
  const message = `${wanted.program?.name} is not on the PATH. Nothing was made.`;
  throw new Refusal('harness_missing', message, hint.filter(Boolean).join(' '));
}

export function planBranch(request: BranchRequest, context: OperationContext): BranchPlan {
  const { source, prompt, model, promptsOnly = false } = request;
  const { root, harnesses } = context;
  const sourceSpec = specOf(source);
  const spec = specFor(request, sourceSpec, context);
  const changesHarness = spec.harness !== sourceSpec.harness;
  const marked = (checkpoint: Checkpoint): Checkpoint =>
    changesHarness || promptsOnly ? markedWith(checkpoint, sourceSpec.harness, promptsOnly) : checkpoint;
  const ledger = readLedger(source).map(marked);
  const from = branchPoint(request, ledger);
  if (changesHarness || promptsOnly || model !== undefined || prompt !== undefined) {
    const harness = launchableHarness(harnesses, source.name, spec);
    if (changesHarness) requireOtherInstalled(request, from, harness, harnesses);
    else if (prompt !== undefined) requireInstalled(harness);
    if (spec.sandbox) requireSandboxable(harness);
    if (changesHarness || model !== undefined) requireEnforceable(spec.limits, harness, spec.model, readConfig(root));
  }
  const now = request.turn === undefined ? movedOn(source, ledger, from) : undefined;
  const conversation = conversationAt(source, harnesses, spec, now ? marked(now) : from);
  if (changesHarness && typeof conversation === 'string') {
    const message = `The conversation of ${source.name} cannot be read: ${conversation}. Nothing was made.`;
    throw new Refusal('no_conversation', message, promptsOnlyOffer(request, from, spec.harness));
  }
  return { spec, sourceSpec, harness: harnessOf(harnesses, spec), changesHarness, ledger, from, conversation };
}
