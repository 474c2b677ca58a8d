import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import prettyBytes from 'pretty-bytes';
import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { forget } from '../core/operations/forget';
import { newMerge, previewMerge } from '../core/operations/merge';
import { stopAgent } from '../core/runtime/control';
import { ignoredFiles, removeWorktree } from '../data/git/worktrees';
import { diskUse, remove } from '../data/os/files';
import { livingTags } from '../data/os/processes';
import type { AgentPaths } from '../data/store/paths';
import { readSpec } from '../data/store/spec';
import { findAgent } from '../data/store/workspace';
import type { Target } from '../domain/agent';
import type { Plan, PlanFile } from '../domain/plan';
import { messageOf, refuse } from '../domain/refusal';
import { listSome } from '../domain/text';
import { defineAction } from './action';
import { exclusively } from './exclusive';
import { command, flag } from './inputs';

function worktreesOf(agent: AgentPaths): Target[] {
  return (readSpec(agent)?.targets ?? []).filter(({ owned }) => owned);
}

/** What a worktree holds that its project does not. */
function unmergedIn(agent: AgentPaths, target: Target): PlanFile[] {
  const unmerged = (path: string, note: string): PlanFile => ({ action: 'delete', path, root: target.path, note });
  try {
    const { files, data } = previewMerge(newMerge(agent, false, target));
    const skipped = v.parse(v.array(v.string()), data?.skipped);
    return [
      ...files.map(({ path }) => unmerged(path, 'not merged')),
      ...skipped.map((path) => unmerged(path, 'in no checkpoint')),
    ];
  } catch (error) {
    return [unmerged('.', `cannot be compared with the project: ${messageOf(error)}`)];
  }
}

function planRemoval(agent: AgentPaths, force: boolean): Plan {
  const worktrees = worktreesOf(agent).filter(({ path }) => existsSync(path));
  const unmerged = worktrees.flatMap((target) => unmergedIn(agent, target));
  const ignored = worktrees.flatMap(({ path: root, gitDir }) =>
    (existsSync(gitDir) ? ignoredFiles(root) : []).map(
      (path): PlanFile => ({ action: 'delete', path, root, note: 'ignored by git' }),
    ),
  );
  const folders = [agent.dir, ...worktrees.map(({ path }) => path)];
  const blocked = {
    code: 'unmerged',
    message: `${agent.name} has work that is not merged: ${listSome(unmerged.map(({ path }) => path))}. Nothing was removed.`,
    hint: `Run \`${command('merge', agent.name)}\` first, or lose it with --force.`,
  };
  return {
    title: `Remove ${agent.name}?`,
    lines: [
      ...(viewAgent(agent).alive ? ['Stops it first.'] : []),
      ...folders.map((path) => `Deletes ${path} (${prettyBytes(diskUse(path))}).`),
    ],
    files: [...unmerged, ...ignored],
    closing: 'Its log and its checkpoints go too. This cannot be undone.',
    blocked: unmerged.length && !force ? blocked : undefined,
  };
}

export const rm = defineAction({
  usage: 'rm <agent>',
  group: 'Set up and tidy',
  summary: 'Remove an agent with its checkpoints and its worktree',
  examples: ['rm auth', 'rm auth --force --yes'],
  options: { '--force': 'even with work that is not merged' },
  effect: 'overwrites',
  input: v.object({ agent: v.string(), force: flag }),
  plan: ({ agent, force }, { root }) => planRemoval(findAgent(root, agent), force),
  apply({ agent: name, force }, { root }) {
    const agent = findAgent(root, name);
    const requireMerged = (): void => {
      const { blocked } = force ? { blocked: undefined } : planRemoval(agent, force);
      if (blocked) refuse(blocked);
    };
    return exclusively(agent, async () => {
      requireMerged();
      if (viewAgent(agent).alive || livingTags().has(readSpec(agent)?.id ?? '')) {
        await stopAgent(agent);
        requireMerged();
      }
      const keptBranches = worktreesOf(agent).flatMap(removeWorktree);
      // Renamed first, so that a kill leaves no half of an agent on show.
      const trash = join(dirname(agent.dir), `.removed-${process.pid}`);
      renameSync(agent.dir, trash);
      remove(trash);
      forget(agent);
      const kept = keptBranches.map((branch) => `The branch ${branch} stays, since it has commits of its own.`);
      return {
        message: [`Removed ${name}.`, ...kept].join('\n'),
        data: { agent: name, keptBranches },
        next: [command('status')],
      };
    });
  },
});
