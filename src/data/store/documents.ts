import * as v from 'valibot';
import { parseJson } from '../../domain/events';
import { describeIssue, errorCode, Refusal } from '../../domain/refusal';
import { logError } from '../os/debug-log';
import { readText, writePrivate } from '../os/files';

const FORMAT_VERSION = 1;
const NewerSchema = v.object({ version: v.pipe(v.number(), v.gtValue(FORMAT_VERSION)) });

export function refuseNewer(path: string, value: unknown): void {
  if (!v.is(NewerSchema, value)) return;
  throw new Refusal(
    'newer_format',
    `${path} has format version ${value.version}, and this mission-control reads version ${FORMAT_VERSION}.`,
    'Upgrade mission-control. The file was left as it is.',
  );
}

/** Reads a versioned JSON file of ours. One that is damaged or newer is refused, so it is never written over. */
export function readDocument<T>(path: string, schema: v.GenericSchema<unknown, T>): T | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const value = parseJson(text);
  refuseNewer(path, value);
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  const cause = value === undefined ? 'it is not JSON' : describeIssue(result.issues);
  throw new Refusal('corrupt_file', `${path} is damaged: ${cause}.`, 'It was left as it is. Mend it or move it aside.');
}

/** For a file that can be rebuilt: one that is damaged reads like one that is missing. A newer one is still refused. */
export function readIfSound<T>(path: string, schema: v.GenericSchema<unknown, T>): T | undefined {
  try {
    return readDocument(path, schema);
  } catch (error) {
    if (errorCode(error) !== 'corrupt_file') throw error;
    logError(`reading ${path}`, error);
    return undefined;
  }
}

export function writeDocument(path: string, value: { version: 1 }, durable = false): void {
  writePrivate(path, `${JSON.stringify(value)}\n`, durable);
}
