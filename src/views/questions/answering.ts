import { isSameAgent } from '../../domain/agent';
import type { FeedAgent } from '../../domain/feed';
import { ALWAYS } from '../../domain/question';
import { browsing, findAgent, selectedAgent } from '../agents/fleet';
import { markedAgents } from '../landing/marking';
import type { Binding, Ui } from '../ui';
import { openQuestions, whyNotAlways } from './dialog';
import { isWhollyOnScreen, whyTooSoon } from './on-screen';
import { hasModes, isPermission } from './question-blocks';
import { type Askers, answer, askForOwnWords, askForReason } from './replies';

function asksPermission(agent: FeedAgent | undefined): boolean {
  return !!agent?.question && isPermission(agent.question);
}

/**
 * Whom a key answers: all marked agents that ask for a permission. Marks that were set for another purpose must not
 * stand in the way, so a selected agent that asks, and is not among those, is answered alone.
 */
function askersOf(ui: Ui): Askers | undefined {
  const selected = selectedAgent(ui);
  const marks = browsing.of(ui).view === 'grid' ? markedAgents(ui) : [];
  const marked = marks.flatMap((agent) => findAgent(ui, agent) ?? []).filter(asksPermission);
  const isApart = selected?.question && !marked.some((agent) => isSameAgent(agent, selected));
  const [first = selected, ...others] = isApart ? [] : marked;
  return first && [first, ...others];
}

function whyUnanswerable([{ label, question }]: Askers): string | undefined {
  if (!question) return `${label} is not asking anything.`;
  return question.kind === 'dialog' ? 'Only its own pane can answer this. Press a to go there.' : undefined;
}

interface AnswerKey extends Pick<Binding, 'keys' | 'help'> {
  label(agents: Askers): string;
  unavailable?(agents: Askers): string | undefined;
  run(ui: Ui, agents: Askers): void;
}

/** It does nothing if the key was meant for an earlier question. */
function answerKey({ label, unavailable, run, ...key }: AnswerKey): Binding {
  return {
    ...key,
    dangerous: true,
    label(ui): string {
      const agents = askersOf(ui);
      return agents ? `${label(agents)}${agents.length > 1 ? ` ${agents.length}` : ''}` : '';
    },
    unavailable(ui): string | undefined {
      const agents = askersOf(ui);
      return agents ? (whyUnanswerable(agents) ?? unavailable?.(agents)) : 'No agent is selected.';
    },
    run(ui): void {
      const agents = askersOf(ui);
      const reason = agents?.map((agent) => whyTooSoon(ui, agent)).find(Boolean);
      if (reason) ui.say(reason);
      else if (agents) run(ui, agents);
    },
  };
}

function allowIfShown(ui: Ui, agents: Askers, choice: string): void {
  if (agents.every((agent) => isWhollyOnScreen(ui, agent))) void answer(ui, agents, { choice });
  else openQuestions(ui, agents);
}

function isPlanWithModes([{ question }, ...others]: Askers): boolean {
  return !others.length && !!question && hasModes(question);
}

export const ANSWERING: Binding[] = [
  answerKey({
    keys: ['y'],
    label: ([agent]) => (asksPermission(agent) ? 'allow' : 'answer'),
    help: 'Allow what it or the marked agents ask, or choose an option. What is not on screen is opened first',
    run(ui, agents): void {
      if (agents.every(asksPermission)) allowIfShown(ui, agents, 'allow');
      else if (agents[0].question?.kind === 'text') askForOwnWords(ui, agents);
      else openQuestions(ui, agents);
    },
  }),
  answerKey({
    keys: ['Y'],
    label: (agents) => (isPlanWithModes(agents) ? 'choose a mode' : 'always'),
    help: 'Always allow it, as far as the screen says. For a plan, choose the mode to go on in',
    unavailable: (agents) => (isPlanWithModes(agents) ? undefined : whyNotAlways(agents)),
    run: (ui, agents) => (isPlanWithModes(agents) ? openQuestions(ui, agents) : allowIfShown(ui, agents, ALWAYS)),
  }),
  answerKey({ keys: ['N'], label: () => 'deny', help: 'Deny it, with a reason', run: askForReason }),
];
