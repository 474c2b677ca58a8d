import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import { linkStatOf, makeFolder, remove } from '../../../data/os/files';
import { jobCommand } from '../../../data/os/jobs';
import type { AgentPaths } from '../../../data/store/paths';
import { Refusal } from '../../../domain/refusal';
import type { Harness, HarnessRun } from '../../harness/harness';
import { type HarnessWith, harnessesWith } from '../../harness/lookup';

/** Stands in for the harness's own folder, and is the only part of the record that the sandbox can write. */
export function sandboxHome(agent: AgentPaths): string {
  return join(agent.home, 'sandbox');
}

export function requireSandboxable(harness: Harness): HarnessWith<'folders' | 'sandbox' | 'program'> {
  const [able] = harnessesWith([harness], 'folders', 'sandbox', 'program');
  if (able) return able;
  throw new Refusal(
    'no_sandbox',
    `The ${harness.name} harness cannot run in a sandbox.`,
    'Choose another, or leave out --sandbox.',
  );
}

/** Puts a script on this run's PATH that starts the harness's program in the sandbox. Returns the clean-up. */
export function prepareSandbox({ agent, env }: HarnessRun, harness: Harness): () => void {
  const { folders, sandbox, mcp, program } = requireSandboxable(harness);
  const command = quote(jobCommand('sandbox', [agent.root, agent.name]));
  const script = join(makeFolder(agent.file('bin')), program.name);
  writeFileSync(script, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o700 });
  // On a disk that runs no programs, or with a colon in its path, the name would lead to the harness itself.
  if (which.sync(program.name, { path: env.PATH, nothrow: true }) !== script)
    throw new Error(`its sandbox cannot start, since ${script} cannot be run from the PATH. Use another workspace`);
  const { variable, home, settings } = folders();
  const folder = makeFolder(sandboxHome(agent), 0o700);
  const inHome = [...sandbox.credentials, ...sandbox.copied].map((name) => join(home, name));
  const originals = [settings, mcp?.userFile() ?? [], inHome].flat().filter(existsSync);
  // Empty counts as not set.
  const before = process.env[variable] ?? '';
  for (const variables of [env, process.env]) variables[variable] = folder;
  // The variable may name the harness's folder, or the one above it.
  const inside = folders().home;
  const copyOf = (original: string): string => join(inside, basename(original));
  // The agent may have put a link in the place of a copy, or of the folder.
  const removeCopies = (): void => {
    for (const path of linkStatOf(inside)?.isDirectory() ? originals.map(copyOf) : [inside]) remove(path);
  };
  removeCopies();
  makeFolder(inside);
  for (const original of originals) writeFileSync(copyOf(original), readFileSync(original), { mode: 0o600 });
  return () => {
    process.env[variable] = before;
    removeCopies();
  };
}
