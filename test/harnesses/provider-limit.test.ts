import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { readableError } from '../../src/core/harness/api-error';
import { providerLimit } from '../../src/core/harness/provider-limit';
import { quotasInStream } from '../../src/harnesses/pi/stream';
import { googleQuota } from '../support/provider-formats';

const NOW = Date.parse('2027-01-03T02:00:00Z');
const HOUR = 3_600_000;
beforeAll(() => void vi.setSystemTime(NOW));
afterAll(() => void vi.useRealTimers());

const google = (span: 'Day' | 'Minute', seconds: number) => JSON.stringify({ error: googleQuota(span, seconds) });
const quoted = (message: string) => JSON.stringify({ error: { message, code: 429, status: 'Too Many Requests' } });
const anthropic = '429 {"type":"error","error":{"type":"rate_limit_error","message":"Slow down"}}';
const codex = (rank: string, percent: number, reset: number) => ({
  [`x-codex-${rank}-used-percent`]: `${percent}`,
  [`x-codex-${rank}-window-minutes`]: '300',
  [`x-codex-${rank}-reset-at`]: `${reset}`,
});

test.each<[string, number | undefined, object?]>([
  [anthropic, 77_000, { 'anthropic-ratelimit-unified-status': 'rejected', 'anthropic-ratelimit-unified-reset': '77' }],
  [anthropic, NOW + HOUR, { 'retry-after': 'Sun, 03 Jan 2027 03:00:00 GMT' }],
  [
    '400 You have reached your specified API usage limits. You will regain access on 2027-01-03 at 04:00 UTC.',
    NOW + 2 * HOUR,
  ],
  ['429: {"type":"usage_limit_reached","resets_at":88}', 88_000],
  ['429: {"type":"usage_limit_reached","resets_in_seconds":3600}', NOW + HOUR],
  ['OpenAI API error (429): {"type":"invalid_request_error","code":"insufficient_quota"}', undefined],
  [
    'OpenAI API error (429): {"code":"subscription_sharing_usage_limit_exceeded"}\nCheck',
    NOW + HOUR,
    { 'retry-after': '3600' },
  ],
  ['subscription_sharing_workplace_individual_usage_limit_exceeded: Ask your admin', undefined],
  ['You have hit your ChatGPT usage limit (plus plan). Try again in ~60 min.', NOW + HOUR],
  ['You have hit your ChatGPT usage limit.', 99_000, { ...codex('primary', 4, 11), ...codex('secondary', 100, 99) }],
  ['Server requested 7200s retry delay (max: 60s). 429 Too many', NOW + 2 * HOUR],
  [google('Day', 3600), NOW + HOUR],
  [quoted(google('Day', 30)), Date.parse('2027-01-03T08:00:00Z')],
  ["429 You've reached your monthly Google AI Ultra allowance. Resets in 1d 4h.", NOW + 28 * HOUR],
  ['429 {"code":"1308","message":"Usage limit reached for 5 hour"}', undefined],
])('a limit: %s', (error, resetsAt, headers) => {
  expect(providerLimit(error, headers)).toEqual({ resetsAt });
});

test.each<[string, object?]>([
  [anthropic, { 'retry-after': '3' }],
  ['400 {"error":{"type":"bad","message":"usage_limit_reached"}}'],
  ['503 Down for a while', { 'retry-after': '3600' }],
  ['OpenAI API error (429): {"code":"rate_limit_exceeded","message":"Please try again in 20s."}'],
  ['You have hit your ChatGPT usage limit.', { 'retry-after': '2' }],
  [google('Minute', 30)],
  [`429 [${google('Minute', 30)}]`],
  [google('Day', 30).replace('"250"', '"0"')],
  ['{"error":{"code":429,"message":"Resource has been exhausted (e.g. check quota).","status":"RESOURCE_EXHAUSTED"}}'],
])('no limit: %s', (error, headers) => {
  expect(providerLimit(error, headers)).toBeUndefined();
});

test("a provider's message is found in a body that is quoted, or has words after it", () => {
  expect(readableError(quoted(google('Day', 30)))).toMatch(/^API error: You exceeded/);
  expect(readableError('OpenAI API error (429): {"message":"Used up"}\nCheck')).toBe(
    'OpenAI API error (429): Used up\nCheck',
  );
});

test("a ChatGPT stream's quota is the account's, and that of a single model does not take its place", () => {
  const primary = { used_percent: 7, window_minutes: 10080, reset_after_seconds: 60, reset_at: 1785269351 };
  const event = { type: 'codex.rate_limits', rate_limits: { allowed: true, primary, secondary: null } };
  const week = [{ window: '7d', usedPercent: 7, resetsAt: 1785269351000 }];
  const names = [{}, { metered_limit_name: 'codex' }, { metered_limit_name: 'codex_other' }, { limit_name: 'spark' }];
  expect(names.map((name) => quotasInStream({ ...event, ...name }))).toEqual([week, week, [], []]);
});
