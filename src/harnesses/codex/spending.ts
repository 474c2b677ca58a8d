import * as v from 'valibot';
import { count, knownLines, text } from '../../core/harness/parsing';
import type { Recording } from '../../core/record/recording';
import { noteUsage, priced } from '../../core/record/spending';
import type { Tokens } from '../../domain/events';

const UsageSchema = v.object({
  input_tokens: count,
  cached_input_tokens: count,
  cache_write_input_tokens: count,
  output_tokens: count,
});
const ReviewSchema = v.object({
  payload: v.object({
    type: v.literal('raw_response_completed'),
    guardian: v.object({ model: text }),
    token_usage: v.unknown(),
  }),
});

export function tokensOf(value: unknown): Tokens | undefined {
  const result = v.safeParse(UsageSchema, value);
  if (!result.success) return undefined;
  const { input_tokens, cached_input_tokens: cacheRead, cache_write_input_tokens: cacheWrite } = result.output;
  // Codex counts the cached tokens among the input.
  const input = Math.max(0, input_tokens - cacheRead - cacheWrite);
  return { input, output: result.output.output_tokens, cacheRead, cacheWrite };
}

/** With `auto_review`, a model judges each request for a permission. That fires no hook, and only the rollout tells. */
export function countReviews(recording: Recording, lines: readonly string[]): void {
  for (const { payload } of knownLines(ReviewSchema, lines, '"guardian"')) {
    const usage = { tokens: tokensOf(payload.token_usage), model: payload.guardian.model };
    // OpenAI publishes no price for its reviewer, which would end every agent with a cost limit at its first review.
    const asOwn = priced(recording, { ...usage, model: recording.state.model ?? undefined });
    if (asOwn.cost && priced(recording, usage).cost === undefined)
      recording.emit({ event: 'usage', ...asOwn, model: usage.model, estimated: true });
    else noteUsage(recording, usage);
  }
}
