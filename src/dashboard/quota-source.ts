import { tightQuotas } from '../core/harness/account';
import { quotasOf, quotasPath } from '../data/store/quotas';
import { HARNESSES } from '../harnesses/list';
import { type Source, type SourceContext, stampOfFiles } from './source';

/** Other workspaces are looked into this often. */
const ELSEWHERE_MS = 3000;

export function quotaSource({ workspace: { root }, offer }: SourceContext): Source {
  let known = '';
  function poll(): void {
    const stamp = [stampOfFiles(quotasPath(root)), Math.floor(performance.now() / ELSEWHERE_MS)].join();
    if (stamp === known) return;
    known = stamp;
    offer('quotas', quotasOf(root));
    offer('tightQuotas', tightQuotas(root, HARNESSES));
  }
  poll();
  return { poll };
}
