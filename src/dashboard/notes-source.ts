import { logError } from '../data/os/debug-log';
import { isAlive, refOf } from '../data/os/processes';
import { isOrphan, readNotes, removeNotes, tidyNotes, writeNote } from '../data/store/notes';
import type { FeedNote } from '../domain/feed';
import { problemOf, problemText } from '../domain/refusal';
import type { Source, SourceContext } from './source';

/** Follows the notes of this dashboard and of all others. */
export function notesSource(context: SourceContext): Source {
  const { root } = context.workspace;
  const self = refOf(process.pid);
  /** What could not be written lasts at least as long as this dashboard. */
  const unsaved = new Map<string, FeedNote>();
  let hasTidied = false;

  /** Those of a removed agent wait for its return, and never reach a new agent of the same name. */
  function current(): FeedNote[] {
    const notes = readNotes(root).flatMap((one): FeedNote[] => {
      const [note, writer] = [{ ...one.note, workspace: root }, one.writer ?? null];
      if (unsaved.has(note.id) || isOrphan(root, one)) return [];
      return [note.kind === 'draft' && note.isOpen ? { ...note, isOpen: isAlive(writer) } : note];
    });
    return [...notes, ...unsaved.values()];
  }

  function publish(notes: FeedNote[]): void {
    notes.sort((a, b) => a.at - b.at || a.id.localeCompare(b.id));
    if (!unsaved.size) context.notice('notes', []);
    context.offer('notes', notes);
  }

  publish(current());
  return {
    poll(): void {
      publish(current());
      if (hasTidied) return;
      hasTidied = true;
      tidyNotes(root);
    },
    keepNote(note): void {
      const { workspace, ...stored } = note;
      try {
        writeNote(workspace, stored, self);
        unsaved.delete(note.id);
      } catch (error) {
        logError('saving a note', error);
        unsaved.set(note.id, note);
        context.notice('notes', [`What you type is lost when you quit: ${problemText(problemOf(error))}`]);
      }
      publish([...context.data().notes.filter(({ id }) => id !== note.id), note]);
    },
    dropNotes(ids): void {
      for (const id of ids) unsaved.delete(id);
      removeNotes(root, ids);
    },
  };
}
