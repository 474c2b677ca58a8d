import { logError } from '../data/os/debug-log';
import type { FeedData, HandoffView } from '../domain/feed';
import { problemOf } from '../domain/refusal';
import { readHandoffStatus } from '../features/handoff/status';
import { readParity } from '../features/parity/survey';
import { HARNESSES } from '../harnesses/list';
import type { Source, SourceContext } from './source';

/** It takes several git commands, so while only the header needs it, it is read seldom. */
const HEADER_EVERY_MS = 30_000;
const FIRST_AFTER_MS = 500;

/** The hand-off of the repo that the dashboard runs in, and the parity table while it is on screen. */
export class HandoffSource implements Source {
  private readonly context: SourceContext;
  private isShown = false;
  private dueAt = performance.now() + FIRST_AFTER_MS;

  constructor(context: SourceContext) {
    this.context = context;
  }

  show(part: keyof FeedData | null): void {
    this.isShown = part === 'handoff';
    if (this.isShown) this.poll();
  }

  poll(): void {
    if (!this.isShown && performance.now() < this.dueAt) return;
    this.dueAt = performance.now() + HEADER_EVERY_MS;
    const handoff = this.read();
    const failure = handoff.status?.failure;
    this.context.notice('handoff', failure ? [`The hand-off did not reach the remote: ${failure.message}`] : []);
    this.context.offer('handoff', handoff);
  }

  private read(): HandoffView {
    const [folder, { root }] = [this.context.folder() ?? process.cwd(), this.context.workspace];
    const view: HandoffView = { status: null, parity: null, problems: [] };
    const attempt = <T>(read: (folder: string, root: string) => T): T | null => {
      try {
        return read(folder, root);
      } catch (error) {
        logError('reading the hand-off or the parity table', error);
        view.problems.push(problemOf(error));
        return null;
      }
    };
    return Object.assign(view, {
      status: attempt(readHandoffStatus),
      parity: this.isShown ? attempt(() => readParity(HARNESSES, folder, root)) : null,
    });
  }
}
