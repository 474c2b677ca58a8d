import { join } from 'node:path';
import * as v from 'valibot';
import { DEMO_HARNESS } from '../../domain/agent';
import { currentQuotas, ofSamePlans, type Quota, QuotaSchema } from '../../domain/quota';
import { readIfKnown, readIfSound, writeDocument } from '../os/documents';
import { withLock } from '../os/lock';
import { knownWorkspaces } from './workspace';

const QuotasSchema = v.object({ version: v.literal(1), quotas: v.array(QuotaSchema) });

export function quotasPath(root: string): string {
  return join(root, 'quotas.json');
}

function readingsIn(root: string): Quota[] {
  return readIfKnown(quotasPath(root), QuotasSchema)?.quotas ?? [];
}

/** A subscription is the same in all of its user's workspaces. The demo's is made up, and counts only in its own. */
export function readingsElsewhere(root: string): Quota[] {
  const others = knownWorkspaces().filter((other) => other !== root);
  return others.flatMap(readingsIn).filter(({ harness }) => harness !== DEMO_HARNESS);
}

/** The quotas that this workspace's agents draw on, each as it was last seen anywhere. */
export function quotasOf(root: string): Quota[] {
  const own = readingsIn(root);
  return own.length ? currentQuotas([...own, ...ofSamePlans(own, readingsElsewhere(root))], Date.now()) : [];
}

/** Also those that only other workspaces have seen. */
export function allQuotas(root: string): Quota[] {
  return currentQuotas([...readingsIn(root), ...readingsElsewhere(root)], Date.now());
}

/** Changes what is stored under a lock, since all agents of the workspace write here. */
export function saveQuotas(root: string, change: (stored: readonly Quota[]) => Quota[]): void {
  withLock(join(root, '.quotas.lock'), () => {
    const stored = readIfSound(quotasPath(root), QuotasSchema)?.quotas ?? [];
    const document = { version: 1, quotas: change(stored) };
    writeDocument(quotasPath(root), document);
  });
}
