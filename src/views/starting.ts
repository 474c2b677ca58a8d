import { ruleOf } from '../domain/availability';
import type { FeedAgent } from '../domain/feed';
import { problemText } from '../domain/refusal';
import type { ActionName, Request } from '../domain/request';
import { selectedAgent } from './agents/fleet';
import { ask } from './dialogs/confirm';
import type { Form } from './dialogs/fields';
import { openForm } from './dialogs/form';
import type { Confirmation } from './dialogs/question';
import { perform } from './requests';
import type { Binding, Ui } from './ui';

/** What a key can start: a form to fill in, a plan to agree to, or an action that needs neither. */
type Start = Form | Confirmation | Request;

function start(ui: Ui, what: Start, reads = false): void {
  if ('fields' in what) openForm(ui, what);
  else if ('verb' in what) ask(ui, what);
  else perform(ui, what, reads);
}

/** A key that starts a change, and so is off under `--read-only`. */
export function startKey(key: Omit<Binding, 'run'>, what: Start | ((ui: Ui) => Start)): Binding {
  return { ...key, dangerous: true, run: (ui) => start(ui, typeof what === 'function' ? what(ui) : what) };
}

interface Common extends Pick<Binding, 'keys' | 'help' | 'label' | 'when'> {
  /** The action whose rule says when it cannot work, if `starts` does not tell. */
  action?: ActionName;
  /** It changes nothing, so it works under `--read-only`. */
  reads?: boolean;
  unavailable?(ui: Ui, agent: FeedAgent): string | undefined;
}

type AgentKey = Common &
  ({ run(ui: Ui, agent: FeedAgent): void } | { starts(agent: FeedAgent, ui: Ui): Confirmation | Request });

/** A key that acts on the selected agent. */
export function agentKey(key: AgentKey): Binding {
  return {
    ...key,
    dangerous: !key.reads,
    unavailable(ui): string | undefined {
      const agent = selectedAgent(ui);
      if (!agent) return 'No agent is selected.';
      const action = key.action ?? ('starts' in key && key.starts(agent, ui).action);
      const problem = action ? ruleOf(action)?.({ ...agent, name: agent.label }) : undefined;
      return key.unavailable?.(ui, agent) ?? (problem && problemText(problem));
    },
    run(ui): void {
      const agent = selectedAgent(ui);
      if (agent && 'run' in key) key.run(ui, agent);
      else if (agent && 'starts' in key) start(ui, key.starts(agent, ui), key.reads);
    },
  };
}
