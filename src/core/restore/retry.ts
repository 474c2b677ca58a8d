import { isAlive } from '../../data/os/processes';
import { readTimeline } from '../../data/store/audit-tail';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { MAX_PROMPT_BYTES } from '../../domain/bounds';
import type { Checkpoint } from '../../domain/checkpoint';
import { commandIn, type Mode, type Prompt } from '../../domain/prompt';
import { Refusal } from '../../domain/refusal';
import { promptTurnOf, type Timeline, type Turn, turnRanges } from '../../domain/timeline';
import { conversationAt } from '../conversation/past';
import { ConversationReader } from '../conversation/reader';
import { unrecordedSpans } from '../conversation/unrecorded';
import { requireCheckpoint } from '../fleet/points';
import { readState } from '../fleet/state';
import type { Harnesses } from '../harness/harness';
import { launchableHarness, requireInstalled } from '../harness/lookup';
import { limitReached } from '../record/gate';
import { keptImages } from '../record/images';
import type { FileChoice } from '../work/file-choice';
import type { RestoreRequest } from './rollback';

interface RetryRequest {
  agent: AgentPaths;
  /** Any turn of the prompt. By default, the one that the agent stands on. */
  turn?: number;
  /** Sent in place of the old one. */
  prompt?: string;
  files: FileChoice;
}

/** A rollback, and then a message. */
export interface Retry {
  rollback: RestoreRequest;
  /** The turn that the old prompt began. */
  turn: number;
  prompt: Prompt;
  /** How many of the old prompt's images we have no copy of, as when they were pasted in its pane. */
  droppedImages: number;
}

function findPrompt({ agent, turn: chosen }: RetryRequest, timeline: Timeline): Turn {
  const { name } = agent;
  const { turns, head } = timeline;
  const withPrompts = turns.flatMap(({ turn, prompt }) => (prompt === null ? [] : turn));
  const hint = withPrompts.length
    ? `Name a turn. Prompts began ${turnRanges(withPrompts.slice(-20))}.`
    : `Give it one with \`mission-control send ${name} "…"\`.`;
  if (chosen !== undefined && !turns.some(({ turn }) => turn === chosen))
    throw new Refusal('unknown_turn', `${name} has no turn ${chosen}.`, hint);
  const hasUnrecordedEnd =
    unrecordedSpans(timeline).length && readState(agent).nextTurn > (turns.at(-1)?.turn ?? -1) + 1;
  if (chosen === undefined && hasUnrecordedEnd)
    throw new Refusal('no_prompt', `The last turns of ${name} were not recorded.`, hint);
  const found = promptTurnOf(timeline, chosen ?? head);
  if (found) return found;
  throw new Refusal('no_prompt', `${name} has no recorded prompt to retry there.`, hint);
}

/** The one taken as the prompt arrived. Unlike the end of the turn before, it has what the user edited in between. */
function checkpointBefore(agent: LoadedAgent, { startedAt, parent }: Turn): Checkpoint {
  const { ledger } = agent;
  const last = ledger.findLast(({ at }) => at <= startedAt);
  const isUsable = last?.kind === 'prompt' && last.turn === parent && !last.dropped;
  return isUsable ? last : requireCheckpoint(agent, ledger, parent);
}

/** An approval in the undone turns may have widened the mode. One that the user has chosen since the last turn stays. */
function narrowerMode({ mode }: Turn, { turns }: Timeline, now: Mode | undefined): Mode | undefined {
  const isNarrower = mode !== now && mode !== 'edit' && now !== 'plan';
  return isNarrower && turns.at(-1)?.mode === now ? mode : undefined;
}

/** Refuses whatever would stop the message, so that no retry ends as a bare rollback. */
export function findRetry(request: RetryRequest, harnesses: Harnesses): Retry {
  const agent = new LoadedAgent(request.agent);
  const { name, spec } = agent;
  const state = readState(agent);
  const harness = launchableHarness(harnesses, name, spec);
  if (!isAlive(state.process)) requireInstalled(harness);
  const timeline = readTimeline(agent.audit);
  const first = findPrompt(request, timeline);
  const prompt = request.prompt ?? first.prompt ?? '';
  if (!prompt.trim() || Buffer.byteLength(prompt) > MAX_PROMPT_BYTES) {
    const message = `The prompt of turn ${first.turn} is empty, or over the ${MAX_PROMPT_BYTES} bytes that we can send.`;
    throw new Refusal('no_prompt', message, 'Give another with --prompt.');
  }
  const destination = checkpointBefore(agent, first);
  const byHand = `\`mission-control rollback ${name} ${first.parent ?? 'start'}\``;
  const limit = limitReached(spec.limits, state);
  if (limit) {
    const hint = `Go back with ${byHand}, and send it the prompt with a higher --max-turns or --max-cost.`;
    throw new Refusal('limit_reached', `${name} has ${limit}.`, hint);
  }
  const past = conversationAt(agent, harnesses, spec, destination);
  if (typeof past === 'string')
    throw new Refusal(
      'no_conversation',
      `${name} cannot forget the old prompt: ${past}.`,
      `${byHand} restores its files.`,
    );
  const images = keptImages(agent, first.images);
  const hadImages = new ConversationReader(agent, harnesses).imagesOfPrompt(timeline, first);
  const isCommand = first.isCommand && commandIn(prompt)?.name === commandIn(first.prompt ?? '')?.name;
  const mode = narrowerMode(first, timeline, spec.mode);
  const label = `rolled back to retry turn ${first.turn}`;
  return {
    rollback: {
      agent,
      name: { kind: 'rollback', label },
      destination,
      head: first.parent,
      files: request.files,
      wantsConversation: true,
    },
    turn: first.turn,
    prompt: {
      text: prompt,
      isCommand: isCommand || undefined,
      images: images.length ? images : undefined,
      mode: mode && harness.driving?.modes[mode] ? mode : undefined,
    },
    droppedImages: Math.max(0, hadImages - images.length),
  };
}
