import type { AgentSpec } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { Offer } from '../../domain/offer';
import type { Mode, Prompt } from '../../domain/prompt';
import type { Problem } from '../../domain/refusal';

/** How an agent runs, or is about to. One that is being spawned has no `state`. */
export interface Seat extends Pick<AgentSpec, 'cwd' | 'args' | 'headless' | 'model' | 'sandbox'> {
  state?: AgentState;
}

/** What a harness takes besides plain text. `core/runtime/vet.ts` refuses all else before anything is queued. */
export interface Driving {
  /** Its own name for each mode that it has. */
  modes: Partial<Record<Mode, string>>;
  /** Matches an argument that says what its modes say. */
  modeArgument?: RegExp;
  /** Asks its program what it offers there, for an agent that has not told us itself. It calls no model. */
  survey(seat: Seat): Promise<Offer>;
  /** Why it cannot take this prompt as it runs, and what it can do. The mode and the command's name are known to be its own. */
  refuse?(prompt: Prompt, seat: Seat, offer: () => Promise<Offer>): Problem | undefined | Promise<Problem | undefined>;
}
