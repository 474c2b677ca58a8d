import * as v from 'valibot';
import { parseJson } from '../../domain/events';

const MessageSchema = v.object({ message: v.string() });
const WrappedSchema = v.object({ error: MessageSchema });

/** A harness passes on the body of a failed request, whose JSON would fill a card before the message began. */
export function readableError(error: string | undefined): string | undefined {
  const start = error?.indexOf('{') ?? -1;
  if (!error || start < 0) return error;
  const body = parseJson(error.slice(start));
  const inner = v.is(WrappedSchema, body) ? body.error : body;
  return v.is(MessageSchema, inner) ? `API error: ${error.slice(0, start)}${inner.message}` : error;
}
