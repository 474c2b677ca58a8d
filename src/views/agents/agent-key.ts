import type { AgentView } from '../../domain/agent';
import { ruleOf } from '../../domain/availability';
import { problemText } from '../../domain/refusal';
import type { ActionName } from '../../domain/request';
import type { Binding } from '../keys';
import type { Ui } from '../ui';
import { selectedAgent } from './fleet';

export interface AgentKey extends Pick<Binding, 'keys' | 'help' | 'label' | 'when'> {
  /** The action whose own rule says when it cannot work. */
  action: ActionName | ((agent: AgentView) => ActionName);
  /** It changes nothing, so it works under `--read-only`. */
  reads?: boolean;
  unavailable?(ui: Ui): string | undefined;
  run(ui: Ui, agent: AgentView): void;
}

/** A key that acts on the selected agent. */
export function agentKey({ action, reads, unavailable, run, ...binding }: AgentKey): Binding {
  return {
    ...binding,
    dangerous: !reads,
    unavailable(ui): string | undefined {
      const agent = selectedAgent(ui);
      if (!agent) return 'No agent is selected.';
      const own = unavailable?.(ui);
      const problem = own ? undefined : ruleOf(typeof action === 'string' ? action : action(agent))?.(agent);
      return problem ? problemText(problem) : own;
    },
    run(ui): void {
      const agent = selectedAgent(ui);
      if (agent) run(ui, agent);
    },
  };
}
