import { logError } from '../data/os/debug-log';
import { isAlive, refOf } from '../data/os/processes';
import { isOrphan, readNotes, removeNotes, type StoredNote, tidyNotes, writeNote } from '../data/store/notes';
import type { FeedNote } from '../domain/feed';
import { problemOf, problemText } from '../domain/refusal';
import type { Source, SourceContext } from './source';

/** Follows the notes of this dashboard and of all others. */
export class NotesSource implements Source {
  private readonly context: SourceContext;
  private readonly root: string;
  private readonly self = refOf(process.pid);
  /** What could not be written lasts at least as long as this dashboard. */
  private readonly unsaved = new Map<string, FeedNote>();
  private hasTidied = false;

  constructor(context: SourceContext) {
    this.context = context;
    this.root = context.workspace.root;
    this.publish(this.current(readNotes(this.root)));
  }

  poll(): void {
    this.publish(this.current(readNotes(this.root)));
    if (this.hasTidied) return;
    this.hasTidied = true;
    tidyNotes(this.root);
  }

  keepNote(note: FeedNote): void {
    const { workspace, ...stored } = note;
    try {
      writeNote(workspace, stored, this.self);
      this.unsaved.delete(note.id);
    } catch (error) {
      logError('saving a note', error);
      this.unsaved.set(note.id, note);
      this.context.notice('notes', [`What you type is lost when you quit: ${problemText(problemOf(error))}`]);
    }
    this.publish([...this.context.data().notes.filter(({ id }) => id !== note.id), note]);
  }

  dropNotes(ids: readonly string[]): void {
    for (const id of ids) this.unsaved.delete(id);
    removeNotes(this.root, ids);
  }

  /** Those of a removed agent wait for its return, and never reach a new agent of the same name. */
  private current(stored: readonly StoredNote[]): FeedNote[] {
    const notes = stored.flatMap((one): FeedNote[] => {
      const [note, writer] = [{ ...one.note, workspace: this.root }, one.writer ?? null];
      if (this.unsaved.has(note.id) || isOrphan(this.root, one)) return [];
      return [note.kind === 'draft' && note.isOpen ? { ...note, isOpen: isAlive(writer) } : note];
    });
    return [...notes, ...this.unsaved.values()];
  }

  private publish(notes: FeedNote[]): void {
    notes.sort((a, b) => a.at - b.at || a.id.localeCompare(b.id));
    if (!this.unsaved.size) this.context.notice('notes', []);
    this.context.offer('notes', notes);
  }
}
