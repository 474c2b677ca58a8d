import { type ReactElement, useEffect } from 'react';
import type { FeedAgent } from '../../domain/feed';
import { findAgent } from '../agents/fleet';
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
import { type Binding, type Dialog, type Place, Slice, type Ui, type ViewProps } from '../ui';
import { answer, askForOwnWords, askForReason } from './answering';
import { askedBlocks, headingOf, optionBlocks } from './question-blocks';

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

export function openQuestion(ui: Ui, agent: FeedAgent): void {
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
