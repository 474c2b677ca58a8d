import { logError } from '../data/os/debug-log';
import type { HandoffView } from '../domain/feed';
import { type Problem, problemOf } from '../domain/refusal';
import { readHandoffStatus } from '../features/handoff/status';
import { readParity } from '../features/parity/survey';
import { HARNESSES } from '../harnesses/list';
import type { Source, SourceContext } from './source';

/** It takes several git commands, so while only the header needs it, it is read seldom. */
const HEADER_EVERY_MS = 30_000;
const FIRST_AFTER_MS = 500;

/** The hand-off of the repo that the user is in, and the parity table while it is on screen. */
export function handoffSource(context: SourceContext): Source {
  let isShown = false;
  let dueAt = performance.now() + FIRST_AFTER_MS;

  function poll(): void {
    if (!isShown && performance.now() < dueAt) return;
    dueAt = performance.now() + HEADER_EVERY_MS;
    const handoff = read();
    const failure = handoff.status?.failure;
    context.notice('handoff', failure ? [`The hand-off did not reach the remote: ${failure.message}`] : []);
    context.offer('handoff', handoff);
  }

  function read(): HandoffView {
    const [folder, { root }] = [context.folder() ?? process.cwd(), context.workspace];
    const problems: Problem[] = [];
    const attempt = <T>(read: () => T): T | null => {
      try {
        return read();
      } catch (error) {
        logError('reading the hand-off or the parity table', error);
        problems.push(problemOf(error));
        return null;
      }
    };
    return {
      status: attempt(() => readHandoffStatus(folder, root)),
      parity: isShown ? attempt(() => readParity(HARNESSES, folder, root)) : null,
      problems,
    };
  }

  return {
    poll,
    show(part): void {
      isShown = part === 'handoff';
      if (isShown) poll();
    },
  };
}
