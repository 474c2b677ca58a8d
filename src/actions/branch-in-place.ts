import { logOperation } from '../core/agent/operations';
import { type Recording, specOf, withRecording } from '../core/agent/recording';
import { requireCheckpoint } from '../core/operations/points';
import { previewRestore } from '../core/operations/restore';
import { agentGit, switchBranch } from '../data/git/agent-repo';
import { anyExit, userGit } from '../data/git/git';
import { requireAtRest } from '../data/git/repo';
import { requireFreeBranch } from '../data/git/worktrees';
import { readLedger } from '../data/store/ledger';
import type { AgentPaths } from '../data/store/paths';
import { checkNewName } from '../domain/names';
import type { Plan } from '../domain/plan';
import { Refusal } from '../domain/refusal';
import { pointName } from '../domain/timeline';
import type { Context, Result } from './action';
import { exclusively } from './exclusive';
import { arrival, type Route, routeFor, travel } from './going-back';
import { command } from './inputs';

interface InPlace {
  agent: AgentPaths;
  name: string;
  /** Without one, the agent stays where it stands. */
  turn: number | null | undefined;
  force: boolean;
}

function routeOf({ agent, name, turn, force }: InPlace, context: Context): Route | undefined {
  for (const part of name.split('/')) checkNewName(part);
  if (agentGit(agent)(['for-each-ref', `refs/heads/${name}`], { allow: anyExit }).text) {
    throw new Refusal('name_taken', `${agent.name} already has a branch ${name}.`, 'Choose another name.');
  }
  for (const target of specOf(agent).targets.filter(({ owned }) => owned)) {
    requireAtRest(target);
    requireFreeBranch(target, `agent/${name}`);
  }
  if (turn === undefined) return undefined;
  const journey = {
    agent,
    direction: 'do',
    destination: requireCheckpoint(agent, readLedger(agent), turn),
    label: `moved to the new branch ${name} at ${pointName(turn)}`,
    title: `Move ${agent.name} onto a new branch ${name}, at ${pointName(turn)}?`,
    files: { only: [], keep: [], force, cwd: context.cwd },
    wantsConversation: true,
    branch: name,
  } as const;
  return routeFor(journey, context);
}

/** The old branch of each worktree stays where it is, since a restore moves only the newest. */
function branchWorktrees(recording: Recording, name: string): void {
  const branch = `agent/${name}`;
  const targets = recording.spec.targets.map((target) => {
    if (!target.owned) return target;
    const git = userGit(target.path);
    git(['branch', '--no-track', '--', branch]);
    git(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
    return { ...target, branches: [...target.branches, branch] };
  });
  recording.changeSpec({ targets });
}

export function planInPlace(request: InPlace, context: Context): Plan {
  const route = routeOf(request, context);
  const title = `Move ${request.agent.name} onto a new branch ${request.name}?`;
  return route ? previewRestore(route.restore) : { title, lines: ['No file changes.'], files: [] };
}

export async function branchInPlace(request: InPlace, context: Context, approved?: Plan): Promise<Result> {
  const { agent, name } = request;
  const route = routeOf(request, context);
  const message = `${agent.name} is on the new branch ${name}.`;
  if (route) {
    const plan = await exclusively(agent, () =>
      travel(route, context, approved, (recording) => branchWorktrees(recording, name)),
    );
    return arrival(route, plan, message);
  }
  await exclusively(agent, () =>
    withRecording(agent, (recording) => {
      branchWorktrees(recording, name);
      switchBranch(agent, name, 'HEAD');
      logOperation(recording, {
        event: 'branch',
        to: recording.state.head,
        message: `moved to the new branch ${name}`,
      });
    }),
  );
  return { message, data: { agent: agent.name }, next: [command('log', agent.name)] };
}
