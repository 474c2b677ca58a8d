import * as v from 'valibot';

/** A provider refused the agent's last request because a subscription or a quota is used up. */
export const UsageLimitSchema = v.object({
  /** When the request was refused. */
  at: v.number(),
  resetsAt: v.nullable(v.number()),
  /** Something was done about it, so the config's `onLimit` has no more to do. */
  isHandled: v.boolean(),
  /** The agent in another harness that took over. */
  continuedAs: v.nullable(v.string()),
});
type UsageLimit = v.InferOutput<typeof UsageLimitSchema>;

export interface LimitView extends Pick<UsageLimit, 'resetsAt' | 'continuedAs'> {
  /** It will go on by itself at the reset. */
  waits: boolean;
  /** It was to do so, but what waited for it was ended, as by a reboot. */
  cutOff?: true;
}

/** What an agent is told when it goes on, here or in another harness. */
export const AFTER_LIMIT =
  'A usage limit interrupted the work on the last request. Go on with it from where it stopped.';

/** A provider's clock may be a little behind ours. */
const MARGIN_MS = 3000;
export const UNKNOWN_RESET_MS = 15 * 60_000;

export function afterReset(resetsAt: number): number {
  return resetsAt + MARGIN_MS;
}

export function nextTryAt({ at, resetsAt }: UsageLimit): number {
  return resetsAt === null ? at + UNKNOWN_RESET_MS : afterReset(resetsAt);
}

/** The local time, with the day where that is not within the next 20 hours. */
export function resetTime(resetsAt: number, now: number): string {
  const day = resetsAt - now > 20 * 3_600_000 ? ({ weekday: 'short', day: 'numeric', month: 'short' } as const) : {};
  return new Date(resetsAt).toLocaleString('en-GB', { ...day, hour: '2-digit', minute: '2-digit' });
}

export function limitText({ resetsAt, waits, continuedAs, cutOff }: LimitView, now: number): string {
  if (continuedAs) return `usage limit: continued as ${continuedAs}`;
  if (cutOff) return 'usage limit: its wait was cut off';
  if (resetsAt === null) return waits ? 'usage limit: tries again by itself' : 'usage limit, with no known reset';
  return `limit resets at ${resetTime(resetsAt, now)}${waits ? ', then it goes on' : ''}`;
}
