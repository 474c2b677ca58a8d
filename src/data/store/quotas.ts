import { join } from 'node:path';
import * as v from 'valibot';
import { type Quota, QuotaSchema } from '../../domain/quota';
import { readIfKnown, readIfSound, writeDocument } from '../os/documents';

const QuotasSchema = v.object({ version: v.literal(1), quotas: v.array(QuotaSchema) });

const fileOf = (root: string): string => join(root, 'quotas.json');

export function readQuotas(root: string): Quota[] {
  return readIfKnown(fileOf(root), QuotasSchema)?.quotas ?? [];
}

/** Each replaces the one of its harness, provider and window. */
export function saveQuotas(root: string, fresh: readonly Quota[]): void {
  const keyOf = ({ harness, provider, window }: Quota): string => JSON.stringify([harness, provider, window]);
  const all = [...(readIfSound(fileOf(root), QuotasSchema)?.quotas ?? []), ...fresh];
  const document = { version: 1, quotas: [...new Map(all.map((quota) => [keyOf(quota), quota])).values()] };
  writeDocument(fileOf(root), document);
}
