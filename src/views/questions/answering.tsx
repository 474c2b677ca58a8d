import { type ReactElement, useEffect } from 'react';
import type { FeedAgent } from '../../domain/feed';
import { about } from '../../domain/request';
import { oneLine } from '../../domain/text';
import { toolSubject } from '../../domain/tools';
import { findAgent, selectedAgent } from '../agents/fleet';
import { openForm } from '../dialogs/form';
import { Modal, modalRoom } from '../dialogs/modal';
import { closing, movement } from '../keys';
import {
  BLANK,
  type Document,
  documentOf,
  endOf,
  isBefore,
  moved,
  type Page,
  type Position,
  pageAt,
  pageEndingAt,
  startOf,
} from '../parts/document';
import { gap, span, toned } from '../parts/line';
import { within } from '../parts/scroll';
import { hangingBlocks } from '../parts/wrapping';
import { apply, report } from '../requests';
import { agentKey } from '../starting';
import { type Binding, type Dialog, type Place, Slice, type Ui, type ViewProps } from '../ui';
import { isWhollyOnScreen, noteAnswered, whyTooSoon } from './on-screen';
import { askedBlocks, headingOf, isPermission, optionBlocks } from './question-blocks';

/** Every answer names the question that was shown, so it can reach no other. */
async function answer(ui: Ui, agent: FeedAgent, choice: string): Promise<void> {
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

function askForReason(ui: Ui, agent: FeedAgent): void {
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

function askForOwnWords(ui: Ui, agent: FeedAgent): void {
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

/** A question that needs more than one key: it is longer than its pane, or it has options. */

const WIDEST = 120;

interface Asked {
  /** As it was when the dialog opened. A later question does not take its place. */
  agent: FeedAgent | undefined;
  /** The question is its first section, and each option is one more. */
  document: Document;
  top: Position;
  option: number;
  /** The options that are ticked, where several can be. */
  ticked: readonly number[];
  /** Its last line has been drawn. */
  isRead: boolean;
}

const asked = new Slice<Asked>({
  agent: undefined,
  document: documentOf([]),
  top: startOf(0),
  option: 0,
  ticked: [],
  isRead: false,
});

function hasOptions(ui: Ui): boolean {
  return asked.of(ui).document.sections > 1;
}

function roomIn(ui: Ui, { width, height } = ui.state.size): ReturnType<typeof modalRoom> {
  return modalRoom(ui, place, { width, height: Math.min(height, ui.state.size.height - 2) }, WIDEST);
}

function pageIn(ui: Ui): Page {
  return pageAt(asked.of(ui).document, asked.of(ui).top, roomIn(ui));
}

function selectOption(ui: Ui, wanted: number): void {
  const { document } = asked.of(ui);
  const option = within(wanted, document.sections - 2);
  const showing = pageEndingAt(document, endOf(option + 1), roomIn(ui));
  const { top } = pageIn(ui);
  const start = startOf(option + 1);
  asked.set(ui, { option, top: isBefore(top, showing) ? showing : isBefore(start, top) ? start : top });
}

function move(ui: Ui, by: number): void {
  const { document, option } = asked.of(ui);
  const { top, rows } = pageIn(ui);
  const showsOptions = rows.some(({ at }) => at.section > 0);
  if (showsOptions && Math.abs(by) === 1 && option + by >= 0) selectOption(ui, option + by);
  else asked.set(ui, { top: moved(document, top, by, roomIn(ui).width) });
}

function isOutdated(ui: Ui): boolean {
  const { agent } = asked.of(ui);
  return findAgent(ui, agent)?.question?.id !== agent?.question?.id;
}

function answering(binding: Omit<Binding, 'run'>, run: (ui: Ui, agent: FeedAgent, key: string) => void): Binding {
  return {
    ...binding,
    dangerous: true,
    unavailable: (ui) => (isOutdated(ui) ? 'This question is no longer open.' : binding.unavailable?.(ui)),
    run(ui, key): void {
      const { agent } = asked.of(ui);
      if (agent) run(ui, agent, key);
    },
  };
}

function takesSeveral(ui: Ui): boolean {
  return asked.of(ui).agent?.question?.multiple === true;
}

function tick(ui: Ui, option: number): void {
  const { ticked, document } = asked.of(ui);
  if (option >= document.sections - 1) return;
  asked.set(ui, { ticked: ticked.includes(option) ? ticked.filter((other) => other !== option) : [...ticked, option] });
}

function choose(ui: Ui, agent: FeedAgent, option: number): void {
  const { ticked } = asked.of(ui);
  const choice = ticked.length > 1 ? ticked.map((at) => at + 1).join() : agent.question?.choices[ticked[0] ?? option];
  if (choice !== undefined) void answer(ui, agent, choice);
}

const place: Place = {
  title: 'In a question',
  bindings: [
    answering(
      {
        keys: ['y'],
        label: 'allow',
        help: 'Allow it, once its end has been on screen',
        when: (ui) => !hasOptions(ui),
        unavailable: (ui) => (asked.of(ui).isRead ? undefined : 'There is more below. Space shows it.'),
      },
      (ui, agent) => void answer(ui, agent, 'allow'),
    ),
    answering({ keys: ['N'], label: 'deny', help: 'Deny it, with a reason' }, askForReason),
    answering({ keys: ['enter'], label: 'choose', help: 'Choose the selected option', when: hasOptions }, (ui, agent) =>
      choose(ui, agent, asked.of(ui).option),
    ),
    answering({ keys: [...'123456789'], help: 'Choose that option', when: hasOptions }, (ui, agent, key) =>
      takesSeveral(ui) ? tick(ui, Number(key) - 1) : choose(ui, agent, Number(key) - 1),
    ),
    answering(
      {
        keys: ['i'],
        label: 'own words',
        help: 'Answer in your own words',
        when: (ui) => asked.of(ui).agent?.question?.freeText === true,
      },
      askForOwnWords,
    ),
    {
      keys: [' '],
      label: 'tick',
      help: 'Tick an option, where several can be chosen',
      when: takesSeveral,
      run: (ui) => tick(ui, asked.of(ui).option),
    },
    { keys: [' '], label: 'more', help: 'A page down', run: (ui) => move(ui, Math.max(2, roomIn(ui).height - 1)) },
    ...movement((ui) => roomIn(ui).height - 1, move),
    closing(['esc', 'q'], 'later'),
  ],
};

function QuestionView({ ui, ...size }: ViewProps): ReactElement {
  const { agent, document, top, option, ticked, isRead } = asked.of(ui);
  const room = roomIn(ui, size);
  const { rows, isLast } = pageAt(document, top, room);
  useEffect(() => {
    if (isLast && !isRead) asked.set(ui, { isRead: true });
  }, [ui, isLast, isRead]);
  const lines = rows.map(({ at, line }) => {
    if (!at.section || at.line || at.block) return line;
    const isSelected = at.section === option + 1;
    const marks = [span(isSelected ? '▸' : ' '), span(ticked.includes(at.section - 1) ? '✓' : ' ', 'good')];
    return isSelected ? toned([...marks, ...line.slice(1)], 'selected') : [...marks, ...line.slice(1)];
  });
  const title = agent?.question ? headingOf(agent.label, agent.question) : '';
  const aside = isOutdated(ui) ? [span('no longer open', 'warn')] : isLast ? [] : [span('more ↓', 'warn')];
  return <Modal room={{ ...room, within: size }} title={title} aside={aside} lines={lines} />;
}

export const QUESTION: Dialog = { place, View: QuestionView };

function openQuestion(ui: Ui, agent: FeedAgent): void {
  const { question } = agent;
  if (!question) return;
  const options = optionBlocks(question).map((blocks) => hangingBlocks([gap(2)], blocks));
  const text = askedBlocks(question);
  asked.reset(ui, {
    agent,
    document: documentOf([options.length || !text.length ? [...text, BLANK] : text, ...options]),
  });
  ui.set({ dialog: QUESTION });
}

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
