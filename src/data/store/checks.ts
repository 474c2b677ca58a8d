import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { type CheckResult, CheckResultSchema, type Suite } from '../../domain/check';
import { ProcessRefSchema } from '../../domain/process';
import { digest } from '../os/digest';
import { readIfSound, writeDocument } from '../os/documents';
import { makeFolder } from '../os/files';
import { withLock } from '../os/lock';
import { isAlive } from '../os/processes';
import type { AgentPaths } from './paths';

/** The results of checks, which all agents of a workspace share, and each agent's own note of where it stands. */

const turn = v.nullable(v.number());

const AgentChecksSchema = v.object({
  version: v.literal(1),
  /** The checks that are queued or under way, oldest first. */
  running: v.array(v.object({ id: v.string(), process: ProcessRefSchema, turn, isCancelled: v.boolean() })),
  /** The newest result that holds for the agent, and the commands that gave it. */
  latest: v.nullable(v.object({ passed: v.boolean(), turn, commands: v.array(v.string()) })),
});
export type AgentChecks = v.InferOutput<typeof AgentChecksSchema>;

export function resultFolder(root: string): string {
  return join(root, '.checks');
}

function resultPath(root: string, tree: string, { commands, setup, sandbox, env }: Suite): string {
  const facts = [tree, commands, setup, sandbox?.kind, ...Object.entries(env)];
  return join(resultFolder(root), `${digest(facts)}.json`);
}

export function readResult(root: string, tree: string, suite: Suite): CheckResult | undefined {
  return readIfSound(resultPath(root, tree, suite), CheckResultSchema);
}

function makeResultFolder(root: string): void {
  // The workspace may be the project's own folder.
  const ignore = join(makeFolder(resultFolder(root), 0o700), '.gitignore');
  if (!existsSync(ignore)) writeFileSync(ignore, '*\n');
}

/** Held while that result is worked out. */
export function resultLock(root: string, tree: string, suite: Suite): string {
  makeResultFolder(root);
  return resultPath(root, tree, suite).replace(/json$/, 'lock');
}

export function writeResult(root: string, tree: string, suite: Suite, result: CheckResult): void {
  makeResultFolder(root);
  writeDocument(resultPath(root, tree, suite), result);
}

export function readAgentChecks(agent: AgentPaths): AgentChecks {
  return readIfSound(agent.file('checks.json'), AgentChecksSchema) ?? { version: 1, running: [], latest: null };
}

/** It also forgets the checks whose process was killed. An agent that was removed meanwhile needs no note. */
export function updateAgentChecks(agent: AgentPaths, change: (checks: AgentChecks) => void): void {
  if (!existsSync(agent.home)) return;
  withLock(agent.file('checks.lock'), () => {
    const checks = readAgentChecks(agent);
    checks.running = checks.running.filter(({ process }) => isAlive(process));
    change(checks);
    writeDocument(agent.file('checks.json'), checks);
  });
}
