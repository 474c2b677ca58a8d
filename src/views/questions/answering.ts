import type { FeedAgent } from '../../domain/feed';
import { about } from '../../domain/request';
import { oneLine } from '../../domain/text';
import { toolSubject } from '../../domain/tools';
import { openForm } from '../dialogs/form';
import { apply, report } from '../requests';
import type { Ui } from '../ui';
import { noteAnswered } from './on-screen';

/** Every answer names the question that was shown, so it can reach no other. */

export async function answer(ui: Ui, agent: FeedAgent, choice: string): Promise<void> {
  const request = about(agent, 'answer', { choice, id: agent.question?.id });
  ui.set({ dialog: null });
  noteAnswered(ui, agent, true);
  const reply = await apply(ui, request);
  if (reply.problem) noteAnswered(ui, agent, false);
  report(ui, request, reply);
}

/** Unlike its id, this stays when an agent asks the same again. A draft is offered for no other question. */
function subjectOf(question: FeedAgent['question']): string {
  return oneLine(`${question?.text} ${toolSubject(question?.input)}`);
}

export function askForReason(ui: Ui, agent: FeedAgent): void {
  const { label, question } = agent;
  openForm<{ message?: string }>(ui, {
    title: `Deny what ${label} asks`,
    verb: 'deny',
    draft: `deny ${subjectOf(question)}`,
    agent,
    fields: [{ name: 'message', label: 'Reason', hint: 'what it should do instead; may be empty', kind: 'asked' }],
    request: (values) => about(agent, 'answer', { ...values, choice: 'deny', id: question?.id }),
  });
}

export function askForOwnWords(ui: Ui, agent: FeedAgent): void {
  const { label, question } = agent;
  openForm<{ message?: string }>(ui, {
    title: `Answer ${label}: ${oneLine(question?.text ?? '', 60)}`,
    verb: 'answer',
    draft: `answer ${subjectOf(question)}`,
    agent,
    fields: [{ name: 'message', label: 'Answer', hint: 'in your own words', kind: 'required' }],
    request: (values) => about(agent, 'answer', { ...values, choice: 'other', id: question?.id }),
  });
}
