import type { Goal } from '../../domain/automation/items';
import type { StoryView } from '../../domain/pipeline/story-view';
import type { Request } from '../../domain/request';
import { type Act, confirming, type Row } from '../board/rows';
import { askToLand } from '../landing/keys';
import { apply, report } from '../requests';

/** Its engine is started by the runner, so with no runner nothing drives it. */
export function isStalled({ run, status }: Goal, hasRunner: boolean): boolean {
  return run && status === 'active' && !hasRunner;
}

/** The command's report would stay on screen, and be out of date a moment later. */
function resuming(id: number, retrySkipped: boolean): Act {
  const request: Request = { action: 'goal resume', input: { id, retrySkipped } };
  return {
    label: retrySkipped ? 'retry skipped' : 'resume',
    async run(ui): Promise<void> {
      const reply = await apply(ui, request);
      if (reply.outcome?.data?.outcome === 'active') ui.say(`✓ Goal ${id} goes on.`, 'good');
      else report(ui, request, reply);
    },
  };
}

function landing({ id, status }: Goal): Act {
  const input = { id, commit: true, check: true, resolve: true, rm: status === 'satisfied' };
  return { label: 'land', run: (ui) => askToLand(ui, { action: 'goal merge', input }) };
}

/** What the keys do to a run, on its own row and on those of its stories. */
export function runActs(goal: Goal, stories: readonly StoryView[], hasRunner: boolean): Row['acts'] {
  const { id, run, status } = goal;
  if (!run) return {};
  const isOpen = status === 'active' || status === 'blocked';
  const retrySkipped = status === 'failed' && stories.every((story) => story.status !== 'pending');
  const canResume = status === 'blocked' || status === 'failed' || isStalled(goal, hasRunner);
  const hasBuilt = stories.some((story) => story.status === 'passed' && story.stages.length);
  return {
    resume: canResume ? resuming(id, retrySkipped) : undefined,
    cancel: isOpen ? confirming('cancel it', { action: 'goal cancel', input: { id } }) : undefined,
    land: hasBuilt ? landing(goal) : undefined,
  };
}
