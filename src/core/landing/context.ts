import type { Reach } from '../../data/git/reach';
import type { CheckContext } from '../checks/copy-pool';
import type { OperationContext } from '../runtime/context';

export type LandingContext = CheckContext & Pick<OperationContext, 'atTerminal'>;

const REMOTE_TIMEOUT_MS = 10 * 60_000;

export function reachOf({ stop, atTerminal }: LandingContext): Reach {
  return { timeoutMs: REMOTE_TIMEOUT_MS, stop, atTerminal };
}
