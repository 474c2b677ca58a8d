import type { FeedAgent } from '../../domain/feed';
import { about, type Inputs } from '../../domain/request';
import { listSome, oneLine } from '../../domain/text';
import { toolSubject } from '../../domain/tools';
import { openForm } from '../dialogs/form';
import { apply, report } from '../requests';
import type { Ui } from '../ui';
import { noteAnswered } from './on-screen';

/** One agent, or the marked ones. */
export type Askers = readonly [FeedAgent, ...FeedAgent[]];

type Reply = Pick<Inputs['answer'], 'choice' | 'message'>;

/** Every answer names the question that was shown, so it can reach no other. */
function requestFor(agent: FeedAgent, reply: Reply): ReturnType<typeof about> {
  return about(agent, 'answer', { ...reply, id: agent.question?.id });
}

/** Of several, a failure is told last, so that it stays on screen. */
export async function answer(ui: Ui, agents: readonly FeedAgent[], given: Reply): Promise<void> {
  ui.set({ dialog: null });
  const results = await Promise.all(
    agents.map(async (agent) => {
      const request = requestFor(agent, given);
      noteAnswered(ui, agent, true);
      const reply = await apply(ui, request);
      if (reply.problem) noteAnswered(ui, agent, false);
      return { request, reply };
    }),
  );
  const message = results.flatMap(({ reply }) => reply.outcome?.message ?? []).join('\n');
  const told = results.find(({ reply }) => reply.problem) ?? results[0];
  if (told) report(ui, told.request, told.reply.problem ? told.reply : { outcome: { message } });
}

/** Unlike its id, this stays when an agent asks the same again. A draft is offered for no other question. */
function subjectOf(question: FeedAgent['question']): string {
  return oneLine(`${question?.text} ${toolSubject(question?.input)}`);
}

export function askForReason(ui: Ui, agents: Askers): void {
  const [agent, ...others] = agents;
  openForm<{ message?: string }>(ui, {
    title: `Deny what ${listSome(
      agents.map(({ label }) => label),
      3,
    )} ${others.length ? 'ask' : 'asks'}`,
    verb: 'deny',
    draft: `deny ${subjectOf(agent.question)}`,
    agent,
    fields: [
      {
        name: 'message',
        label: 'Reason',
        hint: 'what it should do instead; may be empty',
        kind: 'asked',
        offers: 'files',
      },
    ],
    request({ message }): ReturnType<typeof about> {
      if (others.length) void answer(ui, others, { choice: 'deny', message });
      return requestFor(agent, { choice: 'deny', message });
    },
  });
}

export function askForOwnWords(ui: Ui, [agent]: Askers): void {
  const { label, question } = agent;
  openForm<{ message?: string }>(ui, {
    title: `Answer ${label}: ${oneLine(question?.text ?? '', 60)}`,
    verb: 'answer',
    draft: `answer ${subjectOf(question)}`,
    agent,
    fields: [{ name: 'message', label: 'Answer', hint: 'in your own words', kind: 'required', offers: 'files' }],
    request: (values) => requestFor(agent, { ...values, choice: 'other' }),
  });
}
