import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type * as v from 'valibot';
import { readDocument, writeDocument } from '../os/documents';
import { makeFolder } from '../os/files';
import type { AgentPaths } from './paths';

/** The parts of a checkpoint that can be large and seldom change. Each is stored once, under a digest of its content. */

function pathOf({ home }: AgentPaths, id: string): string {
  return join(home, 'details', `${id}.json`);
}

/** Returns its id. */
export function saveDetail<T extends { version: 1 }>(agent: AgentPaths, detail: T): string {
  const id = hash('sha1', JSON.stringify(detail));
  if (existsSync(pathOf(agent, id))) return id;
  makeFolder(join(agent.home, 'details'));
  writeDocument(pathOf(agent, id), detail);
  return id;
}

export function readDetail<T>(
  agent: AgentPaths,
  id: string | undefined,
  schema: v.GenericSchema<unknown, T>,
): T | undefined {
  return id === undefined ? undefined : readDocument(pathOf(agent, id), schema);
}
