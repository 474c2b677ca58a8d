import { readTimeline } from '../../../data/store/audit-tail';
import type { AgentPaths } from '../../../data/store/paths';
import { firstPart, oneLine, printable } from '../../../domain/text';
import { lineOf } from '../../../domain/timeline';
import { OUR_WORDS } from '../../runtime/send-failure';

const WIDTH = 72;
const MOST_BODY = 4000;

/** The first sentence becomes the subject. If that is not all of the task, the whole of it follows. */
export function messageFromTask(task: string): string {
  const text = printable(task.replace(/\r\n?/g, '\n')).trim();
  const [line = ''] = text.replace(/^#+ +/, '').split('\n');
  const [sentence = ''] = line.split(/(?<!\b(?:e\.g|i\.e|etc|vs)\.)(?<=[.!?])\s+(?=\p{Lu})/u);
  const plain = oneLine(sentence.replace(/^(please|(can|could|would) you( please)?),? +/i, '').replace(/[.!?:]+$/, ''));
  const short = plain.length > WIDTH ? `${firstPart(plain, WIDTH).replace(/\s+\S*$|.$/u, '')}…` : plain;
  // A name from the code keeps its letter case.
  const subject = short.replace(/^\p{Ll}(?=\p{Ll}*( |$))/u, (letter) => letter.toUpperCase());
  if (sentence === text && short === plain) return subject;
  const body = text.length > MOST_BODY ? `${firstPart(text, MOST_BODY)}…` : text;
  // Setting it up would slow the start of every command.
  const { default: wrapAnsi }: typeof import('wrap-ansi') = require('wrap-ansi');
  const wrapped = body.split('\n').map((each) => (/^\s/.test(each) ? each : wrapAnsi(each, WIDTH)));
  return `${subject}\n\n${wrapped.join('\n')}`;
}

/** Drafts a commit message from the first thing that the user asked for after `since`, or else from the agent's task. */
export function draftMessage(agent: AgentPaths, since: number): string {
  const timeline = readTimeline(agent.audit);
  const line = lineOf(timeline);
  const asked = timeline.turns.filter(
    ({ turn, prompt, cause }) => line.has(turn) && prompt?.trim() && !cause && !prompt.startsWith(OUR_WORDS),
  );
  const task = (asked.find(({ startedAt }) => startedAt > since) ?? asked[0])?.prompt;
  return (task && messageFromTask(task).trim()) || `Add the work of ${agent.name}`;
}
