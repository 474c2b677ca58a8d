import * as v from 'valibot';
import { lenient, parseJson } from '../../domain/events';

const MessageSchema = v.object({ message: v.string() });
const WrappedSchema = v.object({ error: MessageSchema });
const DetailSchema = v.object({ type: v.string(), resets_at: lenient(v.number()) });
const BodySchema = v.object({ error: DetailSchema });

const LIMIT_TYPES = ['usage_limit_reached', 'insufficient_quota', 'FreeUsageLimitError', 'GoUsageLimitError'];
/** Some harnesses pass on only the provider's sentence, or word a ChatGPT subscription's limit themselves. */
const LIMIT_SENTENCE =
  /^(429 (The usage limit has been reached|You exceeded your current quota)|You have hit your ChatGPT usage limit)/;
/** A shorter wait is for a burst of requests. */
const LEAST_WAIT_SECONDS = 120;

/** A harness passes on the body of a failed request, whose JSON would fill a card before the message began. */
export function readableError(error: string | undefined): string | undefined {
  const start = error?.indexOf('{') ?? -1;
  if (!error || start < 0) return error;
  const body = parseJson(error.slice(start));
  const inner = v.is(WrappedSchema, body) ? body.error : body;
  return v.is(MessageSchema, inner) ? `API error: ${error.slice(0, start)}${inner.message}` : error;
}

/**
 * Whether a request failed for a usage limit, for a harness that speaks to many providers. `error` is the status and
 * the body, as in `429 {…}`, and `headers` are those of the response. `resetsAt` is in epoch milliseconds.
 */
export function providerLimit(error: string, headers: Record<string, string>): { resetsAt?: number } | undefined {
  const isRefusal = error.startsWith('429');
  const body = isRefusal ? parseJson(error.slice(Math.max(0, error.indexOf('{')))) : undefined;
  const detail = v.safeParse(DetailSchema, v.is(BodySchema, body) ? body.error : body);
  const { type = '', resets_at: named } = detail.success ? detail.output : {};
  const waitSeconds = Number(headers['retry-after']) || Number(/Try again in ~(\d+) min/.exec(error)?.[1]) * 60;
  const isRejected = headers['anthropic-ratelimit-unified-status'] === 'rejected' || waitSeconds >= LEAST_WAIT_SECONDS;
  if (!LIMIT_TYPES.includes(type) && !LIMIT_SENTENCE.test(error) && !(isRefusal && isRejected)) return undefined;
  const seconds = named ?? Number(headers['anthropic-ratelimit-unified-reset'] ?? headers['x-codex-primary-reset-at']);
  return { resetsAt: seconds * 1000 || Date.now() + waitSeconds * 1000 || undefined };
}
