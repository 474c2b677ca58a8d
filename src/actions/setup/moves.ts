import { findMoves, type Relocation } from '../../core/upkeep/find-moves';
import { mendMoves, movesOf } from '../../core/upkeep/mend-moves';
import { moveNotes } from '../../data/store/notes';
import { errorCode } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { relocateRuns } from '../../features/stories/relocate';
import type { Context } from '../action';
import { command } from '../inputs';

/** What `doctor` says and does about a repo or a workspace that was moved. */

interface MoveFinding {
  check: 'moved';
  status: 'ok' | 'problem';
  message: string;
  hint?: string;
}

function relocationsOf(context: Context): Relocation[] {
  try {
    return findMoves(context.workspace, context.cwd);
  } catch (error) {
    // The check of the workspace reports these.
    if (['no_workspace', 'newer_format'].includes(errorCode(error) ?? '')) return [];
    throw error;
  }
}

/** With the workspace named, unless it is the repo's own, so that it works as it is pasted. */
function fixCommand({ workspace }: Context): string {
  return command('doctor', '--fix', ...(workspace.checkout ? [] : ['--workspace', workspace.root]));
}

function describe({ root, oldRoots, repoMoves }: Relocation): string {
  return [
    ...oldRoots.map((old) => `The workspace was moved from ${old} to ${root}.`),
    ...repoMoves.map(({ from, to }) => `The repo was moved from ${from} to ${to}.`),
  ].join(' ');
}

async function mend(relocation: Relocation, context: Context): Promise<MoveFinding> {
  for (const old of relocation.oldRoots) moveNotes(old, relocation.root);
  relocateRuns(relocation.root, movesOf(relocation));
  const { agents, stopped, isReachable } = await mendMoves(relocation, context);
  const message = [
    describe(relocation),
    agents.length > 0 && `Mended ${listSome(agents)}.`,
    stopped.length > 0 && `Stopped ${listSome(stopped)} for that; a message starts an agent again.`,
  ];
  const status = command('status', '--workspace', relocation.root);
  const hint = isReachable ? undefined : `The repo has a new workspace by now. \`${status}\` shows the old one.`;
  return { check: 'moved', status: 'ok', message: message.filter(Boolean).join(' '), hint };
}

export async function checkMoves(context: Context, fix: boolean): Promise<MoveFinding[]> {
  const findings: MoveFinding[] = [];
  const problem = (message: string, hint: string): MoveFinding => ({
    check: 'moved',
    status: 'problem',
    message,
    hint,
  });
  for (const relocation of relocationsOf(context)) {
    if (movesOf(relocation).length)
      findings.push(
        fix ? await mend(relocation, context) : problem(describe(relocation), `Run \`${fixCommand(context)}\`.`),
      );
    for (const project of relocation.lost) {
      const cure = command('doctor', '--fix', '--workspace', relocation.root);
      const hint = `Run \`${cure}\` inside the repo at its new place. If it is gone for good, remove its agents.`;
      findings.push(problem(`The repo ${project} was moved or deleted.`, hint));
    }
  }
  return findings;
}
