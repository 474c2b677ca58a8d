import type { FeedAgent } from '../../domain/feed';
import { about } from '../../domain/request';
import { AFTER_LIMIT } from '../../domain/usage-limit';
import { openForm } from '../dialogs/form';
import type { Binding, Ui } from '../ui';
import { agentKey } from './agent-key';
import { selectedAgent } from './fleet';
import { continueForm } from './forms';

function otherHarnesses(ui: Ui): string[] {
  return ui.settings.harnesses().filter((name) => name !== selectedAgent(ui)?.harness);
}

function whyNoWaiting(_: Ui, { label, limit }: FeedAgent): string | undefined {
  if (!limit) return `No usage limit holds ${label}.`;
  return limit.waits ? `${label} is waiting for the reset already. Press x to stop it.` : undefined;
}

/** The two ways past a usage limit. The second also serves where a model is stuck. */
export const LIMIT_KEYS: Binding[] = [
  agentKey({
    keys: ['W'],
    label: 'wait for reset',
    help: 'Have it go on by itself when its usage limit resets',
    unavailable: whyNoWaiting,
    starts: (agent) => about(agent, 'resume', { atReset: true }),
  }),
  agentKey({
    keys: ['A'],
    label: 'continue in…',
    help: 'Continue in another harness, with its files and conversation',
    action: 'branch',
    unavailable: (ui) => (otherHarnesses(ui).length ? undefined : 'No other harness is installed.'),
    run: (ui, agent) =>
      openForm(ui, continueForm(ui, agent, otherHarnesses(ui), agent.limit ? AFTER_LIMIT : undefined)),
  }),
];
