import * as v from 'valibot';

/** How much of a subscription is used, as a harness last told. Times are in milliseconds since the epoch. */
export const QuotaSchema = v.object({
  harness: v.string(),
  /** Whose quota it is, for a harness that works with several. */
  provider: v.optional(v.string()),
  /** Its length, such as `5h` or `7d`. */
  window: v.string(),
  usedPercent: v.pipe(v.number(), v.finite(), v.minValue(0)),
  resetsAt: v.nullable(v.number()),
  seenAt: v.number(),
});
export type Quota = v.InferOutput<typeof QuotaSchema>;
export type QuotaReading = Omit<Quota, 'harness' | 'seenAt'>;

export function windowOf(minutes: number): string {
  if (minutes % 1440 === 0) return `${minutes / 1440}d`;
  return minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
}
