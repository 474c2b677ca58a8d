import type { AgentState } from '../../domain/agent-state';
import type { Recording } from './recording';

/** Changes fields that no event sets. For this folder only: the linter refuses the import anywhere else. */
export function update(recording: Recording, fields: Partial<AgentState>): void {
  Object.assign(recording.state, fields);
}
