import type { Request } from '../../domain/feed';
import type { Plan } from '../../domain/plan';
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

export const asking = new Slice<Asking>({
  question: { action: '', input: {}, verb: '' },
  plan: undefined,
  loading: true,
  early: undefined,
  at: 0,
});
