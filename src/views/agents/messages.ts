import type { FeedAgent, QueuedMessage } from '../../domain/feed';
import { about } from '../../domain/request';
import { oneLine } from '../../domain/text';
import { wholeOutline } from '../conversation/turns';
import { addToDraft } from '../dialogs/drafts';
import { openForm } from '../dialogs/form';
import { openPicker } from '../dialogs/picker';
import type { Binding } from '../keys';
import { type Line, span } from '../parts/line';
import { apply, report } from '../requests';
import type { Ui } from '../ui';
import { agentKey } from './agent-key';
import { selectedAgent } from './fleet';
import { sendForm } from './forms';

/** What is taken back is kept as the draft of the next message. */
async function takeBack(ui: Ui, agent: FeedAgent, { id, text }: QueuedMessage): Promise<void> {
  const request = about(agent, 'send', { withdraw: id });
  const reply = await apply(ui, request);
  if (!reply.outcome) return report(ui, request, reply);
  addToDraft(ui, sendForm(agent), text);
  ui.say('✓ Taken back. Press i to edit it and send it again.', 'good');
}

function chooseToTakeBack(ui: Ui, agent: FeedAgent): void {
  const queue = wholeOutline(ui).shown?.queue ?? [];
  const choose = (at: number): void => void (queue[at] && takeBack(ui, agent, queue[at]));
  if (queue.length === 1) choose(0);
  else if (queue.length) {
    const row = (at: number): Line => [span(oneLine(queue[at]?.text ?? ''))];
    openPicker(ui, { title: `Take back a message to ${agent.label}`, count: queue.length, row, choose });
  }
}

export const MESSAGES: Binding[] = [
  agentKey({
    keys: ['i'],
    label: (ui) => (selectedAgent(ui)?.status === 'running' ? 'steer' : 'reply'),
    help: 'Send the agent a message',
    action: 'send',
    run: (ui, agent) => openForm(ui, sendForm(agent)),
  }),
  agentKey({
    keys: ['w'],
    label: 'take back',
    help: 'Take back a message that is queued',
    action: 'send',
    unavailable: (_, { queued }) => (queued ? undefined : 'No message is queued.'),
    run: chooseToTakeBack,
  }),
];
