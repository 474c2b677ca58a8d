import { ruleOf } from '../../domain/availability';
import type { FeedAgent } from '../../domain/feed';
import { problemText } from '../../domain/refusal';
import type { ActionName } from '../../domain/request';
import type { Binding } from '../keys';
import type { Ui } from '../ui';
import { selectedAgent } from './fleet';

export interface AgentKey extends Pick<Binding, 'keys' | 'help' | 'label' | 'when'> {
  /** The action whose own rule says when it cannot work. */
  action?: ActionName | ((agent: FeedAgent) => ActionName);
  /** It changes nothing, so it works under `--read-only`. */
  reads?: boolean;
  unavailable?(ui: Ui, agent: FeedAgent): string | undefined;
  run(ui: Ui, agent: FeedAgent): void;
}

/** A key that acts on the selected agent. */
export function agentKey({ action, reads, unavailable, run, ...binding }: AgentKey): Binding {
  return {
    ...binding,
    dangerous: !reads,
    unavailable(ui): string | undefined {
      const agent = selectedAgent(ui);
      if (!agent) return 'No agent is selected.';
      const rule = action && ruleOf(typeof action === 'string' ? action : action(agent));
      const problem = rule?.({ ...agent, name: agent.label });
      return unavailable?.(ui, agent) ?? (problem && problemText(problem));
    },
    run(ui): void {
      const agent = selectedAgent(ui);
      if (agent) run(ui, agent);
    },
  };
}
