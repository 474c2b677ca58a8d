import { type EventOf, totalTokens } from '../../domain/events';
import type { Usage } from '../../domain/usage';
import { costOf } from './pricing';
import type { Recording } from './recording';

type Priced = Pick<EventOf<'usage'>, 'tokens' | 'cost' | 'model' | 'estimated'>;

/** A request's usage as the fields of its line in the log. */
export function priced({ spec, config }: Recording, { tokens: billed, cost, model }: Usage): Priced {
  const tokens = billed && {
    input: billed.input,
    output: billed.output,
    cacheRead: billed.cacheRead,
    cacheWrite: billed.cacheWrite,
  };
  const found =
    billed && totalTokens(billed) && cost === undefined ? costOf(config, spec, model ?? spec.model, billed) : undefined;
  return { tokens, cost: found?.cost ?? cost, model, estimated: found?.estimated };
}

/** Spending that belongs to no turn, or to one that never ended. */
export function noteUsage(recording: Recording, usage: Usage): void {
  if (usage.cost || totalTokens(usage.tokens)) recording.emit({ event: 'usage', ...priced(recording, usage) });
}

/** Counts the reply of a turn that will never end: it was paid for all the same. */
export function countUnendedReply(recording: Recording): void {
  noteUsage(recording, recording.state.spent.reply ?? {});
  recording.note({ event: 'reply_counted' });
}

/** Keeps what the open turn's reply used, for the turn's end. */
export function noteReplyUsage(recording: Recording, usage: Usage): void {
  countUnendedReply(recording);
  recording.note({ event: 'reply_billed', usage });
}

/** Prices the tokens that had no price, as far as the config has one by now. Returns the models that still have none. */
export function priceBacklog(recording: Recording): string[] {
  const { config, spec, state } = recording;
  for (const { model, tokens } of state.spent.unpriced) {
    const found = costOf(config, spec, model ?? spec.model, tokens);
    if (found) recording.emit({ event: 'usage', ...found, model, backlog: true });
  }
  return state.spent.unpriced.map(({ model }) => model ?? spec.model ?? spec.harness);
}
