import * as v from 'valibot';
import { parseJson } from '../../domain/events';

const MessageSchema = v.object({ message: v.string() });
const WrappedSchema = v.object({ error: MessageSchema });

/** Google's library quotes the provider's body as the message of another. */
function messageIn(json: string): string | undefined {
  const body = parseJson(json);
  const inner = v.is(WrappedSchema, body) ? body.error : body;
  return v.is(MessageSchema, inner) ? (messageIn(inner.message) ?? inner.message) : undefined;
}

/** A harness passes on the body of a failed request, whose JSON would fill a card before the message began. */
export function readableError(error: string | undefined): string | undefined {
  const [, before = '', json, after] = /^([^{]*)(\{.*\})(.*)$/s.exec(error ?? '') ?? [];
  const message = json && messageIn(json);
  return message ? `${/API error/.test(before) ? '' : 'API error: '}${before}${message}${after}` : error;
}
