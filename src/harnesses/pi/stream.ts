import * as v from 'valibot';
import { lenient } from '../../domain/events';
import { type QuotaReading, windowOf } from '../../domain/quota';
import type { Pi, PiContext } from './api';

/** With a ChatGPT log-in pi talks over a WebSocket, so a quota and a refusal's fields come in the stream, and not as headers. */

export const STREAM_EVENT = 'provider_stream_event';

const NewsSchema = v.object({
  data: v.looseObject({ type: v.picklist(['error', 'response.failed', 'codex.rate_limits']) }),
});
const WindowSchema = lenient(
  v.object({ used_percent: v.number(), window_minutes: v.number(), reset_at: v.nullish(v.number()) }),
);
const QuotasSchema = v.pipe(
  v.object({
    rate_limits: v.object({ primary: WindowSchema, secondary: WindowSchema }),
    metered_limit_name: v.nullish(v.string()),
    limit_name: v.nullish(v.string()),
  }),
  // Other limits are those of single models.
  v.check(({ metered_limit_name: metered, limit_name: name }) => (metered ?? name ?? 'codex') === 'codex'),
);

/** Nearly all of a stream is pieces of the reply. */
export function isStreamNews(event: unknown): event is v.InferOutput<typeof NewsSchema> {
  return v.is(NewsSchema, event);
}

export function onStreamNews(pi: Pi, handler: (data: { type: string }, context: PiContext) => unknown): void {
  pi.on(STREAM_EVENT, (event, context) => isStreamNews(event) && void handler(event.data, context));
}

export function quotasInStream(data: unknown): QuotaReading[] {
  const { success, output } = v.safeParse(QuotasSchema, data);
  return (success ? Object.values(output.rate_limits) : [])
    .filter((window) => window !== undefined)
    .map(({ used_percent: usedPercent, window_minutes: minutes, reset_at: reset }) => ({
      window: windowOf(minutes),
      usedPercent,
      resetsAt: reset ? reset * 1000 : null,
    }));
}
