import { Cron } from 'croner';
import { quotasIn } from './quota-headers';

/**
 * Tells a quota that is used up from a burst of requests, for a harness that speaks to many providers. It goes by the
 * error's text, since a provider's body comes whole, cut short, in an array, quoted in another body, or as a sentence.
 */

type Headers = Record<string, string>;

const CODES = [
  'usage_limit_reached',
  'insufficient_quota',
  'quota_exceeded',
  'subscription_sharing_\\w*usage_limit_exceeded',
  '(Free|Go)UsageLimitError',
  // Z.AI's coding plan.
  '1308',
].join('|');
/** In a field of the body, or before the message of a stream that has failed. */
const LIMIT_CODE = new RegExp(`"(type|code)": ?"?(${CODES})\\b|^(Error Code )?(${CODES}):`);
const LIMIT_SENTENCE = new RegExp(
  [
    'The usage limit has been reached',
    'ChatGPT usage limit.* Try again in',
    'Monthly usage limit reached',
    "reached (your monthly|today's) .*(allowance|limit)",
    'Google AI Ultra allowance reached',
    'exceeded its monthly spending cap',
    'prepayment credits are depleted',
    'Your credit balance is too low',
    'reached your specified (workspace )?API usage limits',
    "You're out of extra usage",
  ].join('|'),
);
/** Google and pi say these of a burst too. */
const LOOSE_SENTENCE = /You exceeded your current quota|You have hit your ChatGPT usage limit/;
/** A model that the plan does not include has a quota of zero, which never resets. */
const NOT_ON_PLAN = /\blimit: 0\b|"quotaValue": ?"?0\b|is not available on the Google AI Ultra plan/;

/** A shorter wait is for a burst of requests. */
const LEAST_WAIT_MS = 120_000;
const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const TOLD_WAIT =
  /(?:"retryDelay": ?"|Please retry in |Try again in ~|resets in |Server requested )((?:[\d.]+ ?(?:ms|[dhms]) ?)+)/i;

/** How long the provider asks to be left alone. NaN where it does not say. */
function waitMsOf(error: string, headers: Headers): number {
  const after = headers['retry-after'] ?? '';
  const parts = [...(TOLD_WAIT.exec(error)?.[1] ?? '').matchAll(/([\d.]+) ?(ms|[dhms])/g)];
  return (
    Number(/"resets_in_seconds": ?(\d+)/.exec(error)?.[1] ?? after) * 1000 ||
    Date.parse(after) - Date.now() ||
    parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0) ||
    Number(headers['retry-after-ms'])
  );
}

const isRejected = (headers: Headers): boolean => headers['anthropic-ratelimit-unified-status'] === 'rejected';

/** Of several windows that are full, the last to reset counts. */
function namedReset(error: string, headers: Headers): number {
  const [, day, time] = /regain access on ([\d-]+) at ([\d:]+) UTC/.exec(error) ?? [];
  const full = quotasIn(headers).filter(({ usedPercent }) => usedPercent >= 100);
  return (
    Number(/"resets_at": ?(\d+)/.exec(error)?.[1]) * 1000 ||
    Number(isRejected(headers) && headers['anthropic-ratelimit-unified-reset']) * 1000 ||
    Math.max(0, ...full.map(({ resetsAt }) => resetsAt ?? 0)) ||
    (day ? Date.parse(`${day}T${time}Z`) : 0)
  );
}

/** Google renews a day's quota at midnight in California, though its refusal may ask for a wait of seconds. */
function googleMidnight(): number | undefined {
  return new Cron('0 0 * * *', { timezone: 'America/Los_Angeles' }).nextRun()?.getTime();
}

/** `failure` is the error as the harness words it, and `headers` are the response's. `resetsAt` is in epoch milliseconds. */
export function providerLimit(failure: string, headers: Headers = {}): { resetsAt?: number } | undefined {
  const error = failure.replace(/\\+"/g, '"');
  if (NOT_ON_PLAN.test(error)) return undefined;
  const waitMs = waitMsOf(error, headers);
  const isLongWait = waitMs >= LEAST_WAIT_MS;
  const named = namedReset(error, headers);
  const spans = [...error.matchAll(/"quotaId": ?"([\w-]+)/g)].map(([, id]) => id).join();
  const isRefusal = /^[^{]*\b429\b|"code": ?429\b/.test(error);
  const isLimit =
    LIMIT_CODE.test(error) ||
    LIMIT_SENTENCE.test(error) ||
    /PerDay|Week|Month|Per30Days/.test(spans) ||
    (isRefusal && (isLongWait || isRejected(headers))) ||
    (LOOSE_SENTENCE.test(error) && (isLongWait || named > 0 || !(waitMs || spans)));
  if (!isLimit) return undefined;
  if (named) return { resetsAt: named };
  return { resetsAt: !isLongWait && spans.includes('PerDay') ? googleMidnight() : Date.now() + waitMs || undefined };
}
