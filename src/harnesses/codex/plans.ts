import * as v from 'valibot';
import { askUser } from '../../core/record/questions';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { isMode, type Prompt } from '../../domain/prompt';
import type { Answer } from '../../domain/question';
import { closeDialog, DRAW_MS, PLAN_DIALOG, showsDialog } from './dialogs';
import type { Tap } from './tap';
import { isPlanning, modeOf, ownProfile, type Settings } from './thread';

/** Codex ends its turn with a plan. The question about that is its terminal interface's alone, so we ask our own. */

const PlanSchema = v.object({ type: v.literal('plan'), text: v.string() });
const IN_MODES = {
  edit: 'Implement it, and edit its folder without asking',
  ask: 'Implement it, and ask before each edit',
};
const LOOK_MS = 500;

function choicesFor(settings: Settings): Record<string, string> {
  return {
    allow: `Implement it, with the permissions that it has: ${modeOf({ ...settings, collaborationMode: null })}`,
    ...(!ownProfile(settings) && IN_MODES),
    deny: 'Stay in plan mode',
  };
}

interface Plans {
  isOpen(): boolean;
  /** The prompt that the user's approval stands for, until `close`. */
  approval(): Prompt | undefined;
  /** Ends the question, ours and the interface's. */
  close(): Promise<void>;
}

export function relayPlans(agent: AgentPaths, tap: Tap): Plans {
  /** The last plan, until the user has gone on from it. */
  let plan: { isOpen: boolean; wasShown: boolean; approval?: Prompt } | undefined;

  function isShown(): boolean {
    const shows = showsDialog(agent, PLAN_DIALOG);
    if (plan && shows) plan.wasShown = true;
    return shows;
  }

  /** The dialog opens once the turn has ended. */
  async function dismiss(): Promise<void> {
    const own = plan;
    if (!own) return;
    await waitUntil(() => plan !== own || !tap.thread?.turn, Number.POSITIVE_INFINITY);
    await waitUntil(() => plan !== own || own.wasShown || isShown(), DRAW_MS, 50);
    if (plan === own) await closeDialog(agent, PLAN_DIALOG);
  }

  async function ask(text: string, offered: Record<string, string>): Promise<void> {
    const own: typeof plan = { isOpen: true, wasShown: false };
    plan = own;
    let lookedAt = 0;
    const isOver = (): boolean => {
      if (plan === own && Date.now() - lookedAt > LOOK_MS) {
        lookedAt = Date.now();
        // The server is not told when the user declines there.
        if (!isShown() && own.wasShown) own.isOpen = false;
      }
      return plan !== own || !own.isOpen;
    };
    const hand = async ([answer]: Answer[]): Promise<boolean> => {
      await dismiss();
      if (plan !== own || !answer?.accepted) return plan === own;
      const text = ['Implement the plan.', answer.message].filter(Boolean).join('\n\n');
      own.approval = { text, mode: answer.chosen.find(isMode) };
      // The agent must not seem idle before it has begun.
      await waitUntil(() => plan !== own, DRAW_MS);
      return true;
    };
    const [choices, descriptions] = [Object.keys(offered), Object.values(offered)];
    const asking = { text, summary: 'Approve its plan?', tool: null, input: null, choices, descriptions };
    const carriesMessage = ({ accepted }: Answer): boolean => accepted;
    await askUser(agent, [{ kind: 'plan', ...asking, isLasting: true }], { isOver, hand, carriesMessage });
    own.isOpen = false;
  }

  tap.listen(async ({ method, params }) => {
    const { thread } = tap;
    if (method === 'opened') plan = undefined;
    if (!thread || params.threadId !== thread.id) return;
    if (method === 'turn/started') plan = undefined;
    const isProposed = method === 'item/completed' && isPlanning(thread.settings);
    if (isProposed && v.is(PlanSchema, params.item)) await ask(params.item.text, choicesFor(thread.settings));
  });

  return {
    isOpen: () => !!plan?.isOpen,
    approval: () => plan?.approval,
    async close(): Promise<void> {
      await dismiss();
      plan = undefined;
    },
  };
}
