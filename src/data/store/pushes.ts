import * as v from 'valibot';
import { ChangeSchema } from '../../domain/checkpoint';
import { readDocument, writeDocument } from '../os/documents';
import type { AgentPaths } from './paths';

/** A push of an agent's work for a pull request. It is noted first, so that after a kill we still know the branch as ours. */
const PushSchema = v.object({
  at: v.number(),
  /** Where it went, with no password. Unlike a remote's name, that outlasts a rename. */
  url: v.string(),
  branch: v.string(),
  base: v.string(),
  /** The branch's tip after it, and all the commits that it added. */
  commit: v.string(),
  added: v.array(v.string()),
  /** The commit of the base that the work was put on, and the changes that it made there, before any hook. */
  onto: v.string(),
  changes: v.array(ChangeSchema),
  /** The agent's whole work at the time. */
  work: v.array(ChangeSchema),
  /** The address of its pull request, once it is pushed and has one. */
  request: v.optional(v.string()),
});
export type NotedPush = v.InferOutput<typeof PushSchema>;

const PushesSchema = v.object({ version: v.literal(1), pushes: v.array(PushSchema) });

/** Oldest first. */
export function readPushes(agent: AgentPaths): NotedPush[] {
  return readDocument(agent.file('pushes.json'), PushesSchema)?.pushes ?? [];
}

/** It takes the place of an earlier note of the same commit. The caller holds the agent's lock. */
export function notePush(agent: AgentPaths, push: NotedPush): void {
  const all = readPushes(agent);
  const same = all.find(({ commit, branch }) => commit === push.commit && branch === push.branch);
  const pushes = [
    ...all.filter((other) => other !== same),
    { ...push, added: [...(same?.added ?? []), ...push.added] },
  ];
  const document: v.InferOutput<typeof PushesSchema> = { version: 1, pushes };
  writeDocument(agent.file('pushes.json'), document, true);
}
