import * as v from 'valibot';
import { recordSafely } from '../../core/record/recording';
import type { AgentPaths } from '../../data/store/paths';
import { isFree } from '../../domain/agent-state';
import { noteCompacted } from './readings';
import type { Tap } from './tap';
import { rolloutOf } from './thread';

const CompactionSchema = v.object({ type: v.literal('contextCompaction') });

/** A `/compact` that the user types in the pane ends no turn of ours, so nothing else would note the place after it. */
export function followCompactions(agent: AgentPaths, tap: Tap): void {
  let endsCompacted = false;
  tap.listen(async ({ method, params: { threadId, item } }) => {
    const { thread } = tap;
    if (!thread || threadId !== thread.id) return;
    if (method === 'item/completed') endsCompacted = v.is(CompactionSchema, item);
    if (method !== 'turn/completed' || !endsCompacted) return;
    endsCompacted = false;
    const file = await rolloutOf(tap.call, thread.id);
    recordSafely(agent, (recording) => {
      if (isFree(recording.state) && !recording.state.rewound) noteCompacted(recording, file);
    });
  });
}
