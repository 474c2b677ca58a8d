import type { CheckContext } from '../checks/copy-pool';
import type { OperationContext } from '../runtime/context';

export type LandingContext = CheckContext & Pick<OperationContext, 'atTerminal'>;
