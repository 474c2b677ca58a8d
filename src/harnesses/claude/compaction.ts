import { editMemory, type Memory, memoryOf } from '../../core/harness/hooks/memory';
import type { Recording } from '../../core/record/recording';
import { noteConversation } from '../../core/record/sessions';
import { blockUntil } from '../../data/os/waiting';
import { LAG_MS, unread } from './reading';

/** No turn ends after a `/compact`. A retry, or a launch from a cut, would go on from the place before it. */

/** Claude Code writes the summary only after its hooks have run. */
export function expectSummary(recording: Recording): void {
  if (recording.state.turn.stage !== 'open') editMemory(recording).awaitsSummary = true;
}

export function hasNewSummary(memory: Readonly<Memory>): boolean {
  const { awaitsSummary, transcript: file } = memory;
  return !!awaitsSummary && !!file && unread(memory, file).messages.some(({ isCompactSummary }) => isCompactSummary);
}

export function followCompaction(recording: Recording): void {
  const memory = memoryOf(recording.state);
  const { awaitsSummary, transcript: file } = memory;
  if (!awaitsSummary || !file) return;
  if (!recording.state.rewound && blockUntil(() => hasNewSummary(memory), LAG_MS))
    noteConversation(recording, { file, bytes: unread(memory, file).offset });
  editMemory(recording).awaitsSummary = undefined;
}
