import type { FeedAgent, QueuedMessage } from '../../domain/feed';
import { about } from '../../domain/request';
import { oneLine } from '../../domain/text';
import { wholeOutline } from '../conversation/turns';
import { addToDraft } from '../dialogs/drafts';
import { openForm } from '../dialogs/form';
import { openPicker } from '../dialogs/picker';
import { type Line, span } from '../parts/line';
import { apply, report } from '../requests';
import type { Binding, Ui } from '../ui';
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
  const choices = queue.map((message) => ({
    line: (): Line => [span(oneLine(message.text))],
    choose: (): void => void takeBack(ui, agent, message),
  }));
  if (choices.length > 1) openPicker(ui, `Take back a message to ${agent.label}`, choices);
  else choices[0]?.choose();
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
