import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import { makeFolder, remove } from '../../../data/os/files';
import { folderVariable, harnessFolders } from '../../../data/os/harness-folders';
import { type AgentPaths, bundlePath } from '../../../data/store/paths';
import { Refusal } from '../../../domain/refusal';
import type { Run } from '../harness';

/** What a harness needs of its user's folder, beside the settings. */
const COPIED = {
  pi: ['auth.json', 'models.json', 'AGENTS.md'],
  claude: ['.credentials.json', 'CLAUDE.md'],
  codex: ['auth.json', 'AGENTS.md'],
};

/** Stands in for the harness's own folder, and is the only part of the record that the sandbox can write. */
export function sandboxHome(agent: AgentPaths): string {
  return join(agent.home, 'sandbox');
}

export function confinable(harness: string): keyof typeof COPIED {
  if (Object.hasOwn(COPIED, harness)) return harness as keyof typeof COPIED;
  throw new Refusal('no_sandbox', `The ${harness} harness cannot run in a sandbox.`, 'Use pi, claude or codex.');
}

/** Makes the harness's name, on this run's PATH, lead into the sandbox. Returns what clears up after the run. */
export function confine({ agent, spec, env }: Run): () => void {
  const harness = confinable(spec.harness);
  const door = quote([process.execPath, bundlePath('sandbox.js'), agent.root, agent.name]);
  const script = join(makeFolder(agent.file('bin')), harness);
  writeFileSync(script, `#!/bin/sh\nexec ${door} "$@"\n`, { mode: 0o700 });
  // On a disk that runs no programs, or with a colon in its path, the name would lead to the harness itself.
  if (which.sync(harness, { path: env.PATH, nothrow: true }) !== script)
    throw new Error(`its sandbox cannot start, since ${script} cannot be run from the PATH. Use another workspace`);
  const { home, settings, servers } = harnessFolders(harness);
  const folder = makeFolder(sandboxHome(agent), 0o700);
  const originals = [settings, servers, ...COPIED[harness].map((name) => join(home, name))].filter(existsSync);
  const copyOf = (original: string): string => join(folder, basename(original));
  for (const original of originals) {
    // Removed first, in case the agent put a link there.
    remove(copyOf(original));
    writeFileSync(copyOf(original), readFileSync(original), { mode: 0o600 });
  }
  const variable = folderVariable(harness);
  // Empty counts as not set.
  const before = process.env[variable] ?? '';
  for (const variables of [env, process.env]) variables[variable] = folder;
  return () => {
    process.env[variable] = before;
    for (const original of originals) remove(copyOf(original));
  };
}
