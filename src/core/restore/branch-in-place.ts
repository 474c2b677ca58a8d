import { hasBranch, switchBranch } from '../../data/git/agent-repo';
import { freeBranchName, startBranch } from '../../data/git/branches';
import { requireAtRest } from '../../data/git/repo';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import type { Point } from '../../domain/checkpoint';
import { checkNewName } from '../../domain/names';
import { Refusal } from '../../domain/refusal';
import { pointName } from '../../domain/timeline';
import { requireCheckpoint } from '../fleet/points';
import { type Recording, withRecording } from '../record/recording';
import { exclusively } from '../runtime/action-lock';
import { worktreesOf } from '../work/agent-work';
import type { FileChoice } from '../work/file-choice';
import type { RestoreRequest } from './rollback';

/** Moves the same agent onto a new git branch, in its own repo and in each of its worktrees. */

export function requireNewBranch(agent: AgentPaths, name: string): void {
  for (const part of name.split('/')) checkNewName(part);
  if (hasBranch(agent, name)) {
    throw new Refusal('name_taken', `${agent.name} already has a branch ${name}.`, 'Choose another name.');
  }
  for (const target of worktreesOf(new LoadedAgent(agent))) requireAtRest(target);
}

/** The old branch of each worktree stays where it is, since a restore moves only the newest. */
function branchWorktrees(recording: Recording, name: string): void {
  const targets = recording.spec.targets.map((target) => {
    if (!target.owned) return target;
    const branch = freeBranchName(target.path, `agent/${name}`);
    startBranch(target.path, branch);
    return { ...target, branches: [...target.branches, branch] };
  });
  recording.changeSpec({ targets });
}

/** The new branch begins at an earlier point, so the agent is restored to that. */
export function branchAtRequest(paths: AgentPaths, name: string, point: Point, files: FileChoice): RestoreRequest {
  const agent = new LoadedAgent(paths);
  requireNewBranch(agent, name);
  const destination = requireCheckpoint(agent, agent.ledger, point);
  return {
    agent,
    name: { kind: 'rollback', label: `moved to the new branch ${name} at ${pointName(point)}` },
    destination,
    head: destination.turn,
    files,
    wantsConversation: true,
    branch: name,
    beforeRestore: (recording) => branchWorktrees(recording, name),
  };
}

/** The new branch begins where the agent stands, so no file changes. */
export function branchHere(agent: AgentPaths, name: string): Promise<void> {
  requireNewBranch(agent, name);
  return exclusively(agent, () =>
    withRecording(agent, (recording) => {
      branchWorktrees(recording, name);
      switchBranch(agent, name, 'HEAD');
      recording.emit({ event: 'branch', to: recording.state.head, message: `moved to the new branch ${name}` });
    }),
  );
}
