import { join } from 'node:path';
import { inspectTarget } from '../../data/git/repo';
import { addUnlistedWorktree } from '../../data/git/worktrees';
import { duringScratch, makeFolder, realPath } from '../../data/os/files';
import { AgentPaths } from '../../data/store/paths';
import type { AgentSpec, Target } from '../../domain/agent';
import { matchCommit } from '../checkout/checkout';
import { prepareWorktree } from '../checkout/prepare-worktree';
import type { Owner } from '../checkout/variables';
import { ensureRepo, takeCheckpoint } from '../record/checkpoint';
import { withRecording } from '../record/recording';
import { register } from '../record/sessions';
import type { OperationContext } from '../runtime/context';
import { createAgent } from './create-agent';

/** Makes commits the work of an agent that has not run, so that they are landed, and undone, like any agent's work. */

export interface Adoption {
  name: string;
  project: string;
  /** The work is the way from `base` to `tip`. */
  base: string;
  tip: string;
  spec: Pick<AgentSpec, 'harness' | 'args' | 'run' | 'sandbox'>;
  /** What its card says. */
  note: string;
}

function describe(agent: AgentPaths, worktree: Target, { tip, spec, note }: Adoption, owner?: Owner): void {
  withRecording(agent, (recording) => {
    ensureRepo(recording);
    register(recording, { ...spec, ...owner, headless: true, cwd: worktree.path, targets: [worktree] });
    matchCommit(worktree.path, tip);
    takeCheckpoint(recording, { kind: 'manual', subject: `manual] ${note}` });
    recording.emit({ event: 'stopped', reason: 'not_started', message: note });
  });
}

/** With `isSetUp`, its worktree is made ready for the agent to work in. */
export async function adoptCommits(
  adoption: Adoption,
  isSetUp: boolean,
  context: OperationContext,
): Promise<AgentPaths> {
  const { name, project, base } = adoption;
  const from = inspectTarget(project);
  return createAgent(
    name,
    {
      async fill(created, preparation) {
        const worktree = created.addWorktree(from, base);
        if (isSetUp)
          await prepareWorktree(worktree, adoption.spec.sandbox ? { ...preparation, localFiles: null } : preparation);
        describe(created.agent, worktree, adoption, preparation.owner);
        return created.agent;
      },
      start: () => undefined,
      sandbox: adoption.spec.sandbox,
    },
    context,
  );
}

/** Lends such an agent in a scratch folder, for a preview. The repo is not changed. */
export function withAdoptedCommits<T>(adoption: Adoption, look: (agent: AgentPaths) => Promise<T>): Promise<T> {
  return duringScratch(async (scratch) => {
    const worktree = addUnlistedWorktree(inspectTarget(adoption.project), scratch, adoption.base);
    const agent = new AgentPaths(join(realPath(scratch), 'workspace'), adoption.name);
    makeFolder(agent.repo);
    describe(agent, worktree, adoption);
    return look(agent);
  });
}
