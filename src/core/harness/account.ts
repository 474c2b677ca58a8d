import { allQuotas } from '../../data/store/quotas';
import type { AgentSpec } from '../../domain/agent';
import { type Account, isNearlyUsed, isSameAccount, type Quota, startWarnings } from '../../domain/quota';
import { accountIn } from '../record/readings';
import { chosenHome } from './folders';
import type { Harness, Harnesses } from './harness';

/** The log-in that the harness gets if it is started from here. `home` is that of a session which it goes on from. */
export function accountOf({ folders, sandbox }: Harness, home?: string | null): Account {
  const keys = sandbox?.keyVariables.filter((name) => process.env[name]) ?? [];
  return { ...accountIn(home ?? (folders && chosenHome(folders()))), keys };
}

/** The nearly used quotas that an agent would draw on, if it were started from here. */
export function tightQuotas(root: string, harnesses: Harnesses, home?: string | null): Quota[] {
  const isDrawnOn = ({ harness: name, account }: Quota): boolean =>
    harnesses.some((harness) => harness.name === name && isSameAccount(account, accountOf(harness, home)));
  return allQuotas(root).filter((quota) => isNearlyUsed(quota) && isDrawnOn(quota));
}

export function quotaRemarks(
  root: string,
  harnesses: Harnesses,
  spec: Pick<AgentSpec, 'harness' | 'model'>,
  home?: string | null,
): string[] {
  return startWarnings(tightQuotas(root, harnesses, home), spec, Date.now());
}
