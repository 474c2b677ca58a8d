import { type DevServer, DevServerSchema } from '../../domain/dev-server';
import { readIfSound, writeDocument } from '../os/documents';
import { remove } from '../os/files';
import { withLock } from '../os/lock';
import { isAlive } from '../os/processes';
import type { AgentPaths } from './paths';

/** The agent's server that runs, or that ended by itself. One whose keeper was killed counts as stopped. */
export function readDevServer(agent: AgentPaths): DevServer | undefined {
  const server = readIfSound(agent.file('dev.json'), DevServerSchema);
  return server && (server.state === 'failed' || isAlive(server.keeper)) ? server : undefined;
}

export function changeDevServer(
  agent: AgentPaths,
  change: (now: DevServer | undefined) => DevServer | undefined,
): void {
  withLock(agent.file('dev.lock'), () => {
    const next = change(readDevServer(agent));
    if (next) writeDocument(agent.file('dev.json'), next);
    else remove(agent.file('dev.json'));
  });
}
