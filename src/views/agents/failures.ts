import { useEffect, useMemo, useRef } from 'react';
import type { FeedAgent, FeedNote } from '../../domain/feed';
import type { Failure } from '../../domain/note';
import type { Ui } from '../ui';

/** An action that failed stays in view until the user has gone to read it. */

export function failureLine({ action, text }: Failure): string {
  return `${action} failed: ${text}`;
}

/** Those of no agent, such as a spawn's. They stand in the header until the help has shown them whole. */
export function looseFailures(ui: Ui): Failure[] {
  return ui.state.data.notes.filter((note): note is FeedNote<Failure> => note.kind === 'failure' && !note.agent);
}

/** They go when the user leaves a conversation that was opened after they came, and that has shown its end. */
export function useFailuresOnScreen(ui: Ui, { label, failedActions = [] }: FeedAgent, isShown: boolean): void {
  // biome-ignore lint/correctness/useExhaustiveDependencies: a failure that comes later may find nobody looking
  const atOpening = useMemo(() => failedActions.map(({ id }) => id), [label]);
  const seen = useRef<string[]>([]);
  useEffect(() => {
    if (isShown) seen.current = atOpening;
  }, [isShown, atOpening]);
  useEffect(
    () => () => {
      if (atOpening.length && seen.current === atOpening) ui.feed.dropNotes(atOpening);
    },
    [ui, atOpening],
  );
}
