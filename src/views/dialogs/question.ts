import type { Request } from '../../domain/feed';
import type { Plan } from '../../domain/plan';
import type { Problem } from '../../domain/refusal';
import { Slice } from '../ui';

/** An action that shows its plan before it goes ahead. */
export interface Question extends Request {
  /** What `y` does, as in "roll back". */
  verb: string;
  /** It takes `force`, which settles a conflict. */
  forcible?: boolean;
  /** Nothing takes it back, so a `y` typed before the plan is on screen does not count. */
  final?: boolean;
}

interface Asking {
  question: Question;
  plan: Plan | undefined;
  /** `plan` is not yet the one for `question`. */
  loading: boolean;
  /** The input that an answer typed ahead of the plan adds. */
  early: Request['input'] | undefined;
  /** The selected file. */
  at: number;
}

/** The way past a blocked plan: in keys where there are some, else in the action's own words. */
export function wayForward({ action, forcible }: Question, { hint }: Problem): string {
  if (!forcible) return hint;
  return action === 'rollback' ? 'Space keeps a file as it is. F forces it, after saving.' : 'F forces it.';
}

export const asking = new Slice<Asking>({
  question: { action: '', input: {}, verb: '' },
  plan: undefined,
  loading: true,
  early: undefined,
  at: 0,
});
