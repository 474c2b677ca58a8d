import { relative } from 'node:path';
import { ageText, HANDOFF_PATH, type HandoffStatus, syncText, TOKEN_BUDGET } from '../../domain/handoff';
import { explanationOf } from '../../domain/refusal';
import { plural } from '../../domain/text';
import { countUnsigned, doubtAboutDecisions } from './decisions';
import { doubtAboutUpdated, missingSections, parseValid, TITLES, versionOf } from './document';
import { instructionFiles, stateBlocks } from './init';
import { isCopy, type Project, whyCannotCommit } from './project';
import { readCopy } from './versions';

interface Finding {
  check: 'format' | 'size' | 'age' | 'saved' | 'rivals';
  ok: boolean;
  message: string;
}

const STALE_DAYS = 7;
const SAVE = 'Run `mission-control handoff save`.';

function formatOf({ text, updatedAt }: HandoffStatus): Finding {
  try {
    const handoff = parseValid(text, HANDOFF_PATH);
    const doubt = doubtAboutUpdated(handoff);
    if (doubt) return { check: 'format', ok: false, message: doubt };
    const missing = [
      ...(versionOf(handoff) === undefined ? ['the v:1 marker'] : []),
      ...(updatedAt === null ? ['a readable Updated: time'] : []),
      ...missingSections(handoff).map((key) => `the section ${TITLES[key]}`),
    ];
    if (missing.length) return { check: 'format', ok: false, message: `It lacks ${missing.join(', ')}.` };
    const unsigned = countUnsigned(handoff);
    const remark = unsigned && `No date or no author on ${plural(unsigned, 'decision')}.`;
    const sentences = ['v:1, with all four sections.', remark, doubtAboutDecisions(handoff)];
    return { check: 'format', ok: true, message: sentences.filter(Boolean).join(' ') };
  } catch (error) {
    return { check: 'format', ok: false, message: explanationOf(error) };
  }
}

function sizeOf({ tokens }: HandoffStatus): Finding {
  const ok = tokens <= TOKEN_BUDGET;
  const over = ' It is over the size budget: shorten it. A save retires old decisions.';
  return { check: 'size', ok, message: `About ${tokens} of ${TOKEN_BUDGET} tokens.${ok ? '' : over}` };
}

function ageOf({ updatedAt }: HandoffStatus, now: number): Finding {
  const ok = updatedAt === null || now - updatedAt <= STALE_DAYS * 86_400_000;
  const stale = ` That is over ${STALE_DAYS} days old, so it may be stale: see that Active and Next still hold.`;
  return {
    check: 'age',
    ok,
    message: `${updatedAt === null ? 'It is' : 'Last'} ${ageText(updatedAt, now)}.${ok ? '' : stale}`,
  };
}

function savedOf(project: Project, status: HandoffStatus, sound: boolean): Finding {
  const problem = whyCannotCommit(project) ?? status.failure;
  const failed = (message: string): Finding => ({ check: 'saved', ok: false, message });
  const state = status.saved ? `It is ${syncText(status)}.` : `It ${syncText(status)}.`;
  if (problem) return failed([state, problem.message, problem.hint].join('\n'));
  if (project.hasRemote && !project.upstream)
    return failed(`${state} The branch ${project.whyNone}. Publish it with \`git push -u REMOTE HEAD\`.`);
  if (!status.saved || status.pushed === false) return failed(`${state} ${SAVE}`);
  if (sound && isCopy(project) && readCopy(project, project.here).edited) {
    return failed(`The copy in this worktree has unsaved edits. ${SAVE}`);
  }
  return { check: 'saved', ok: true, message: state };
}

function competingBlocksOf({ repo: root }: Project): Finding {
  const places = instructionFiles(root).flatMap(({ path, text }) =>
    stateBlocks(text).map(({ at }) => `${relative(root, path)}:${at + 1}`),
  );
  const message = places.length
    ? `A rival "Current State" block is in ${places.join(', ')}. Run \`mission-control handoff init\` to move it.`
    : 'No other file holds the state.';
  return { check: 'rivals', ok: !places.length, message };
}

export function checkHandoff(project: Project, status: HandoffStatus, now: number): Finding[] {
  const format = formatOf(status);
  return [format, sizeOf(status), ageOf(status, now), savedOf(project, status, format.ok), competingBlocksOf(project)];
}
