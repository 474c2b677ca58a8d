import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as v from 'valibot';
import { blobOf } from '../../../domain/checkpoint';
import { linkStatOf, orElse } from '../../os/files';
import { objectId } from '../loose-objects';
import type { Tree } from './tree';

/** A file that looks like a secret stays out of diffs even after git has stopped ignoring it, and so does a copy of it. */

/** The path, blob and size of each that a scan has seen ignored. */
export const SecretsSchema = v.array(v.tuple([v.string(), v.string(), v.number()]));
export type Secrets = v.InferOutput<typeof SecretsSchema>;

const SECRET =
  /^\.env|\.(env|key|pem|p12|pfx|jks|tfvars|local)(\.|$)|secret|credential|password|token|^\.(npm|net|pypi)rc$|^id_/i;
const MEANT_FOR_GIT = /\b(example|sample|template|dist|defaults?|test)\b/i;
/** Another file can have so little content by chance. */
const LEAST_COPIED_BYTES = 4;

export function looksSecret(path: string): boolean {
  return SECRET.test(basename(path)) && !MEANT_FOR_GIT.test(basename(path));
}

function copiesAmong({ root, target }: Tree, newFiles: readonly string[], secrets: Secrets): Secrets {
  const sizes = new Set(secrets.map(([, , size]) => size).filter((size) => size >= LEAST_COPIED_BYTES));
  return (sizes.size ? newFiles : []).flatMap((path): Secrets => {
    const stats = linkStatOf(`${root}/${path}`);
    if (!stats?.isFile() || !sizes.has(stats.size) || MEANT_FOR_GIT.test(basename(path))) return [];
    const id = objectId(
      'blob',
      orElse(() => readFileSync(`${root}/${path}`), Buffer.alloc(0)),
      target?.objectFormat,
    );
    return secrets.some(([, blob]) => blob === id) ? [[path, id, stats.size]] : [];
  });
}

/** `kept` are the ignored files of this scan, with their entries. `exposed` are the secrets that git does not ignore now. */
export function followSecrets(
  tree: Tree,
  before: Secrets,
  kept: ReadonlyMap<string, { entry: string; size: number }>,
  newFiles: readonly string[],
): { secrets: Secrets; exposed: string[] } {
  const ignored = [...kept].flatMap(
    ([path, { entry, size }]): Secrets => (looksSecret(path) ? [[path, blobOf(entry), size]] : []),
  );
  const all = [...before, ...ignored];
  const secrets = [...new Map([...all, ...copiesAmong(tree, newFiles, all)].map((row) => [row[0], row])).values()];
  const exposed = secrets.map(([path]) => path).filter((path) => !kept.has(path) && linkStatOf(`${tree.root}/${path}`));
  return { secrets, exposed };
}
