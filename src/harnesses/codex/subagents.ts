import * as v from 'valibot';
import type { Payload } from '../../core/harness/hooks/adapter';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { knownLines } from '../../core/harness/parsing';
import type { Recording } from '../../core/record/recording';
import type { AgentState } from '../../domain/agent-state';
import { findRollout } from './history';
import { headerOf, isAtRest, recentLines } from './rollout';

/** No hook tells that a subagent was given another task, that it failed, or that it was interrupted. */

const TaskSchema = v.object({
  payload: v.object({ item: v.object({ type: v.literal('SubAgentActivity'), agent_thread_id: v.string() }) }),
});

/** The hooks of `/review` pass for the agent's own, but name the reviewer's rollout, which is not its conversation. */
export function withOwnRollout(payload: Payload): Payload {
  const { transcript_path: file, session_id: session, agent_id: subagent } = payload;
  const isReviewers = file && !subagent && !file.includes(session) && headerOf(file)?.parent_thread_id === session;
  const own = isReviewers && findRollout(file, session);
  return own ? { ...payload, transcript_path: own, agent_transcript_path: file } : payload;
}

export function noteSubagent(recording: Recording, id: string, isAtWork: boolean): void {
  const memory = editMemory(recording);
  memory.subagents = [...memory.subagents.filter((other) => other !== id), ...(isAtWork ? [id] : [])];
}

/** The subagent's own first hook can come after its parent's last. */
export function noteTaskGiven(
  recording: Recording,
  { tool_name, tool_use_id: id, transcript_path: file }: Payload,
): void {
  if (!file || !id || !/(spawn_agent|followup_task)$/.test(tool_name)) return;
  const task = knownLines(TaskSchema, recentLines(file), id)[0];
  if (task) noteSubagent(recording, task.payload.item.agent_thread_id, true);
}

export function hasSubagentAtWork(state: AgentState): boolean {
  const { subagents, read } = memoryOf(state);
  return subagents.some((id) => {
    const rollout = Object.keys(read).find((file) => file.endsWith(`${id}.jsonl`));
    return !rollout || !isAtRest(rollout);
  });
}
