import type { Sandbox } from '../../domain/agent';
import type { Preparation } from '../checkout/prepare-worktree';
import type { OperationContext } from '../runtime/context';

/** A worktree gets the settings of every harness, since an agent can be continued in another. */
export function preparationFor(
  { root, harnesses }: Pick<OperationContext, 'root' | 'harnesses'>,
  sandbox?: Sandbox | null,
): Pick<Preparation, 'root' | 'localFiles'> {
  return { root, localFiles: sandbox ? null : harnesses.flatMap(({ localFiles = [] }) => localFiles) };
}
