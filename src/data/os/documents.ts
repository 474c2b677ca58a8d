import * as v from 'valibot';
import { parseJson } from '../../domain/events';
import { describeIssue, errorCode, Refusal } from '../../domain/refusal';
import { logError, orLog } from './debug-log';
import { readText, writePrivate } from './files';

const VersionedSchema = v.object({ version: v.number() });

export function refuseNewer(path: string, value: unknown, newest = 1): void {
  if (!v.is(VersionedSchema, value) || value.version <= newest) return;
  throw new Refusal(
    'newer_format',
    `${path} has format version ${value.version}, and this mission-control reads version ${newest}.`,
    'Upgrade mission-control. The file was left as it is.',
  );
}

/** Reads a versioned JSON file of ours. One that is damaged or newer is refused, so it is never written over. */
export function readDocument<T>(path: string, schema: v.GenericSchema<unknown, T>, newest = 1): T | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const value = parseJson(text);
  refuseNewer(path, value, newest);
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  const cause = value === undefined ? 'it is not JSON' : describeIssue(result.issues);
  throw new Refusal('corrupt_file', `${path} is damaged: ${cause}.`, 'It was left as it is. Mend it or move it aside.');
}

/** For a file that can be rebuilt: one that is damaged reads like one that is missing. A newer one is still refused. */
export function readIfSound<T>(path: string, schema: v.GenericSchema<unknown, T>, newest = 1): T | undefined {
  try {
    return readDocument(path, schema, newest);
  } catch (error) {
    if (errorCode(error) !== 'corrupt_file') throw error;
    logError(`reading ${path}`, error);
    return undefined;
  }
}

/** For a reader that can do without the file, and writes nothing over it: one that cannot be read counts as missing. */
export function readIfKnown<T>(path: string, schema: v.GenericSchema<unknown, T>, newest = 1): T | undefined {
  return orLog(`reading ${path}`, () => readDocument(path, schema, newest));
}

export function writeDocument(path: string, value: { version: number }, durable = false): void {
  writePrivate(path, `${JSON.stringify(value)}\n`, durable);
}
