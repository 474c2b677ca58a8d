import type { FeedAgent } from '../../domain/feed';
import { agentKey } from '../agents/agent-key';
import { selectedAgent } from '../agents/fleet';
import type { Binding, Ui } from '../ui';
import { answer, askForOwnWords, askForReason } from './answering';
import { openQuestion } from './dialog';
import { isWhollyOnScreen, whyTooSoon } from './on-screen';
import { isPermission } from './question-blocks';

function asksPermission(ui: Ui): boolean {
  const question = selectedAgent(ui)?.question;
  return !!question && isPermission(question);
}

function whyUnanswerable(_: Ui, agent: FeedAgent): string | undefined {
  if (!agent.question) return `${agent.label} is not asking anything.`;
  return agent.question.kind === 'dialog' ? 'Only its own pane can answer this. Press a to go there.' : undefined;
}

/** Runs `respond`, unless the key was meant for an earlier question. */
function guarded(respond: (ui: Ui, agent: FeedAgent) => void): (ui: Ui, agent: FeedAgent) => void {
  return (ui, agent) => {
    const reason = whyTooSoon(ui, agent);
    if (reason) ui.say(reason);
    else respond(ui, agent);
  };
}

export const ANSWERING: Binding[] = [
  agentKey({
    keys: ['y'],
    label: (ui) => (asksPermission(ui) ? 'allow' : 'answer'),
    help: 'Allow what it asks, or choose one of its options. What does not fit on screen is opened first',
    unavailable: whyUnanswerable,
    run: guarded((ui, agent) => {
      if (asksPermission(ui) && isWhollyOnScreen(ui, agent)) void answer(ui, agent, 'allow');
      else if (agent.question?.kind === 'text') askForOwnWords(ui, agent);
      else openQuestion(ui, agent);
    }),
  }),
  agentKey({
    keys: ['N'],
    label: 'deny',
    help: 'Deny it, with a reason',
    unavailable: whyUnanswerable,
    run: guarded(askForReason),
  }),
];
