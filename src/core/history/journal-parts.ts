import { existsSync } from 'node:fs';
import { readHead } from '../../data/git/repo';
import type { Journal, JournalPart } from '../../data/store/journal';
import { inverse } from '../../domain/checkpoint';
import { movedBack } from '../../domain/operation';
import { Refusal } from '../../domain/refusal';
import { progressOf } from '../checkout/git-position';

/** What is still to be written of an operation that was cut short, given what the user has done to their branch since. */

interface Settling {
  /** The operation as it will turn out. */
  journal: Journal;
  wanted: JournalPart[];
  remarks: string[];
}

export function reversed({ target, changes, indexChanges, git, commit }: JournalPart): JournalPart {
  const back = git?.before && { before: git.after, after: git.before };
  return {
    target,
    changes: changes.map(inverse),
    indexChanges: indexChanges.map(inverse),
    git: back,
    commit: commit && movedBack(commit),
  };
}

function filesAlone(journal: Journal, part: JournalPart): Journal {
  const alone = { commit: undefined, hookChanges: undefined, indexChanges: [] };
  const { operation: old } = journal;
  const operation = {
    ...old,
    label: old.label.replace(/, as commit \w+$/, ''),
    effect: { ...old.effect, ...alone },
  };
  return { ...journal, trees: [{ ...part, ...alone }], operation };
}

export function partsToSettle(journal: Journal, way: 'finish' | 'reverse'): Settling {
  const inOrder = ({ trees }: Journal): JournalPart[] => (way === 'finish' ? trees : trees.map(reversed));
  // Only a merge and its reversals move a branch, and each of them has one part.
  const [part] = journal.trees;
  if (!part?.commit || !part.target || !existsSync(part.target.path))
    return { journal, wanted: inOrder(journal), remarks: [] };
  const { target, commit } = part;
  const progress = progressOf(target, commit);
  const place = `${commit.branch ?? 'HEAD'} in ${target.path}`;
  if (progress === 'overtaken') {
    const rest = filesAlone(journal, part);
    const remark = `${place} has moved on or was left since, so it stays where it is. Only the files are changed: see \`git status\`.`;
    return { journal: rest, wanted: inOrder(rest), remarks: [remark] };
  }
  if (progress === 'open') {
    const wanted = inOrder(journal).map((each) => (way === 'finish' ? each : { ...each, commit: undefined }));
    return { journal, wanted, remarks: [] };
  }
  const { head, branch } = readHead(target.path);
  if (head === commit.to && branch === commit.branch) {
    const wanted = inOrder(journal).map((each) => (way === 'finish' ? { ...each, commit: undefined } : each));
    return { journal, wanted, remarks: [] };
  }
  if (way === 'finish') return { journal, wanted: [], remarks: [] };
  throw new Refusal(
    'branch_moved',
    `It had moved ${place} already, and you have gone on from there. Nothing was changed.`,
    `\`mission-control redo ${journal.operation.agent}\` records it as done, and changes no file.`,
  );
}
