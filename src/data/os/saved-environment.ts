import * as v from 'valibot';
import { readDocument, writeDocument } from './documents';

const EnvironmentSchema = v.object({ version: v.literal(1), env: v.record(v.string(), v.string()) });

/** Hands variables to a process that someone else starts. */
export function saveEnvironment(path: string, env: NodeJS.ProcessEnv, durable = false): void {
  const saved = { version: 1, env };
  writeDocument(path, saved, durable);
}

export function savedEnvironment(path: string): Record<string, string> | undefined {
  return readDocument(path, EnvironmentSchema)?.env;
}
