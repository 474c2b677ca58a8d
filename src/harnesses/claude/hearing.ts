import * as v from 'valibot';
import type { Hook } from '../../core/harness/hooks/adapter';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { knownItems, text, timestamp } from '../../core/harness/parsing';
import { noteHandled } from '../../core/record/inbox';
import { noteContext, noteQuotas, noteSettings } from '../../core/record/readings';
import type { Recording } from '../../core/record/recording';
import { saveOffer } from '../../data/store/offer';
import { lenient } from '../../domain/events';
import { dropRequests, requestFolder } from './channel';
import { failureIn, runnable } from './commands';
import { expectSummary, followCompaction } from './compaction';
import { noteMode } from './modes';

const WINDOWS: Record<string, string> = { five_hour: '5h', seven_day: '7d' };

/** `Told` of mod/protocol.ts. */
const ToldSchema = v.object({
  mode: text,
  model: text,
  pickedModel: text,
  context: lenient(v.object({ tokens: v.number(), window: v.pipe(v.number(), v.minValue(1)) })),
  rateLimits: lenient(knownItems(v.object({ kind: v.string(), percentUsed: v.number(), resetsAt: timestamp }))),
  offer: lenient(
    v.object({
      commands: knownItems(v.object({ name: v.string(), description: v.string(), isBuiltIn: v.boolean() })),
      models: v.array(v.string()),
    }),
  ),
  handled: lenient(v.object({ text: v.string(), output: text, error: text })),
});

function noteTold(recording: Recording, told: v.InferOutput<typeof ToldSchema>): void {
  const { mode, model, pickedModel, context, rateLimits = [], offer, handled } = told;
  noteMode(recording, mode);
  noteSettings(recording, { model });
  if (pickedModel) recording.changeSpec({ model: pickedModel });
  if (context) noteContext(recording, { used: context.tokens, size: context.window });
  noteQuotas(
    recording,
    rateLimits.map(({ kind, percentUsed, resetsAt = null }) => ({
      window: WINDOWS[kind] ?? kind.replaceAll('_', ' '),
      usedPercent: percentUsed,
      resetsAt,
    })),
  );
  if (offer)
    saveOffer(recording.agent, { commands: runnable(offer.commands), models: offer.models.map((id) => ({ id })) });
  const { prompt } = recording.state.inbox;
  if (!handled || handled.text !== prompt?.text) return;
  followCompaction(recording);
  noteHandled(recording, handled.error ?? failureIn(prompt, handled.output));
}

/** Records what our mod has added to a hook's input. It is answered with the folder of our requests. */
export function hear(recording: Recording, { payload }: Hook): object | undefined {
  const { agent, state, spec } = recording;
  const { hook_event_name: event, source } = payload;
  if (memoryOf(state).session !== payload.session_id || !state.process) return undefined;
  if (source === 'compact' || source === 'clear') noteContext(recording, null);
  if (source === 'compact') expectSummary(recording);
  // Of a headless compaction we would otherwise have only its output, which may hold a warning.
  if (source === 'compact' && state.launch.oneShot && state.inbox.prompt?.isCommand) noteHandled(recording);
  // An earlier process has left these.
  if (source === 'startup' && !state.inbox.prompt) dropRequests(agent);
  const told = v.safeParse(ToldSchema, payload.told);
  if (!told.success) return undefined;
  if (event === 'SessionStart' || event === 'Report') editMemory(recording).hasMod = true;
  // A sandboxed agent could send this too, and chooses nothing of its next launch.
  noteTold(recording, spec.sandbox ? { ...told.output, pickedModel: undefined } : told.output);
  return event === 'Report' ? { folder: requestFolder(agent) } : undefined;
}
