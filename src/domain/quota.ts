import * as v from 'valibot';
import { formatDuration } from './text';
import { resetTime } from './usage-limit';

/** What tells one log-in of a harness from another, with no credential read. */
export const AccountSchema = v.object({
  /** The folder that its variable names, or '' for the usual one. */
  home: v.string(),
  /** The names of its variables for a key that are set. They are not known of an agent that was started by hand. */
  keys: v.optional(v.array(v.string())),
});
export type Account = v.InferOutput<typeof AccountSchema>;

const time = v.pipe(v.number(), v.finite());

/** How much of a subscription is used, as a harness last told. Times are in milliseconds since the epoch. */
export const QuotaSchema = v.object({
  harness: v.string(),
  /** Whose quota it is, for a harness that works with several. */
  provider: v.optional(v.string()),
  account: AccountSchema,
  /** Its length, such as `5h` or `7d`. */
  window: v.string(),
  usedPercent: v.pipe(v.number(), v.finite(), v.minValue(0)),
  resetsAt: v.nullable(time),
  seenAt: time,
  /** The notify command has run for this window. */
  isTold: v.optional(v.boolean()),
});
export type Quota = v.InferOutput<typeof QuotaSchema>;

/** `seenAt` is for a figure that is older than its reading, as one in a transcript. */
export interface QuotaReading extends Pick<Quota, 'provider' | 'window' | 'usedPercent' | 'resetsAt'> {
  seenAt?: number;
}

const NEARLY_USED_PERCENT = 80;
const MINUTES = { m: 1, h: 60, d: 1440 };
/** A provider that counts its reset from now names a slightly different time with each reply. */
const SAME_RESET_MS = 10 * 60_000;

export function windowOf(minutes: number): string {
  if (minutes % MINUTES.d === 0) return `${minutes / MINUTES.d}d`;
  return minutes % MINUTES.h === 0 ? `${minutes / MINUTES.h}h` : `${minutes}m`;
}

/** With no reset, a figure holds for the length of its window at most. */
function endOf({ resetsAt, seenAt, window }: Quota): number {
  const [, count = 7, unit] = /^(\d+)([mhd])/.exec(window) ?? [];
  return resetsAt ?? seenAt + Number(count) * MINUTES[unit === 'm' || unit === 'h' ? unit : 'd'] * 60_000;
}

export function isCurrent(quota: Quota, now: number): boolean {
  return now < endOf(quota);
}

export function isNearlyUsed({ usedPercent }: Quota): boolean {
  return usedPercent >= NEARLY_USED_PERCENT;
}

export function isSameAccount(a: Account, b: Account): boolean {
  return a.home === b.home && (!a.keys || !b.keys || a.keys.join() === b.keys.join());
}

function isSamePlan(a: Quota, b: Quota): boolean {
  return a.harness === b.harness && a.provider === b.provider && isSameAccount(a.account, b.account);
}

/** They are readings of one window, from its start to its reset. */
export function isSameWindow(a: Quota, b: Quota): boolean {
  const isSameReset = Math.abs((a.resetsAt ?? 0) - (b.resetsAt ?? 0)) < SAME_RESET_MS;
  return isSamePlan(a, b) && a.window === b.window && isSameReset;
}

/** The newest reading of each window, unless its reset has passed. Of two as new, the first counts. */
export function currentQuotas(readings: readonly Quota[], now: number): Quota[] {
  return readings
    .toSorted((a, b) => b.seenAt - a.seenAt)
    .filter(
      (quota, at, all) => at === all.findIndex((other) => isSamePlan(other, quota) && other.window === quota.window),
    )
    .filter((quota) => isCurrent(quota, now))
    .sort((a, b) => a.harness.localeCompare(b.harness) || a.window.localeCompare(b.window, 'en', { numeric: true }));
}

/** Those of `readings` that are of the same subscription as one of `own`. */
export function ofSamePlans(own: readonly Quota[], readings: readonly Quota[]): Quota[] {
  return readings.filter((quota) => own.some((other) => isSamePlan(other, quota)));
}

/** What sets its account apart from the others of its harness among `all`, if there are any. */
export function accountName(quota: Quota, all: readonly Quota[]): string | undefined {
  const { home, keys = [] } = quota.account;
  const others = all.filter(
    ({ harness, account }) => harness === quota.harness && !isSameAccount(account, quota.account),
  );
  if (!others.length) return undefined;
  const sharesHome = others.some(({ account }) => account.home === home);
  return [home, ...(sharesHome ? keys : [])].filter(Boolean).join(' ') || 'default';
}

/** Whose it is, as in "pi anthropic" or "claude (/home/ada/.claude-work)". */
export function ownerOf(quota: Quota, all: readonly Quota[] = []): string {
  const account = accountName(quota, all);
  return [quota.harness, quota.provider, account && `(${account})`].filter(Boolean).join(' ');
}

/** It never shows 100% before all is used. */
export function percentOf({ usedPercent }: Quota): string {
  return `${usedPercent < 100 ? Math.min(99, Math.round(usedPercent)) : 100}%`;
}

export function agoText(seenAt: number, now: number): string {
  return now - seenAt < 60_000 ? 'just now' : `${formatDuration(now - seenAt)} ago`;
}

export function quotaText(quota: Quota, now: number, all?: readonly Quota[]): string {
  const { window, usedPercent, resetsAt, seenAt } = quota;
  const state = usedPercent >= 100 ? 'used up: ' : isNearlyUsed(quota) ? 'nearly used up: ' : 'at ';
  const reset = resetsAt === null ? '' : ` It resets at ${resetTime(resetsAt, now)}.`;
  return `The ${window} quota of ${ownerOf(quota, all)} is ${state}${percentOf(quota)}, seen ${agoText(seenAt, now)}.${reset}`;
}

/** What to say before an agent starts. A model that is named as `PROVIDER/ID` uses no other provider's quota. */
export function startWarnings(
  quotas: readonly Quota[],
  { harness, model = '' }: { harness: string; model?: string },
  now: number,
): string[] {
  const mayUse = ({ provider }: Quota): boolean =>
    !provider || !model.includes('/') || model.startsWith(`${provider}/`);
  return quotas
    .filter((quota) => quota.harness === harness && isNearlyUsed(quota) && isCurrent(quota, now) && mayUse(quota))
    .map((quota) => `⚠ ${quotaText(quota, now)}`);
}
