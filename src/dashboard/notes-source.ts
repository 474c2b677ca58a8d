import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { logError } from '../data/os/debug-log';
import { isAlive, refOf } from '../data/os/processes';
import { agentIdOf, readNotes, removeNotes, type StoredNote, writeNote } from '../data/store/notes';
import { AgentPaths } from '../data/store/paths';
import { listTrashFolder, readSoundTrashItem } from '../data/store/trash';
import type { Note } from '../domain/note';
import { problemOf, problemText } from '../domain/refusal';
import type { Source, SourceContext } from './source';

/** Follows the notes of this dashboard and of all others. */
export class NotesSource implements Source {
  private readonly context: SourceContext;
  private readonly root: string;
  private readonly self = refOf(process.pid);
  /** What could not be written lasts at least as long as this dashboard. */
  private readonly unsaved = new Map<string, Note>();
  private hasTidied = false;

  constructor(context: SourceContext) {
    this.context = context;
    this.root = context.workspace.root;
    this.publish(this.current(readNotes(this.root)));
  }

  poll(): void {
    const stored = readNotes(this.root);
    this.publish(this.current(stored));
    if (!this.hasTidied) this.tidy(stored);
  }

  keepNote(note: Note): void {
    try {
      writeNote(this.root, note, this.self);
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

  private exists(agent: string): boolean {
    return existsSync(new AgentPaths(this.root, agent).dir);
  }

  /** Those of a removed agent wait for its return, and never reach a new agent of the same name. */
  private current(stored: readonly StoredNote[]): Note[] {
    const notes = stored.flatMap(({ note, agentId, writer = null }): Note[] => {
      if (this.unsaved.has(note.id)) return [];
      if (note.agent && (!this.exists(note.agent) || (agentId && agentId !== agentIdOf(this.root, note.agent))))
        return [];
      return [note.kind === 'draft' && note.isOpen ? { ...note, isOpen: isAlive(writer) } : note];
    });
    return [...notes, ...this.unsaved.values()];
  }

  /** The notes of an agent go once it has been purged. */
  private tidy(stored: readonly StoredNote[]): void {
    this.hasTidied = true;
    const orphans = stored.filter(({ note }) => note.agent && !this.exists(note.agent));
    if (!orphans.length || !existsSync(this.root)) return;
    const trash = listTrashFolder(this.root).ids.map((id) => readSoundTrashItem(this.root, id)?.name);
    if (trash.includes(undefined)) return;
    this.dropNotes(orphans.flatMap(({ note }) => (trash.includes(note.agent) ? [] : note.id)));
  }

  private publish(notes: Note[]): void {
    notes.sort((a, b) => a.at - b.at || a.id.localeCompare(b.id));
    if (!this.unsaved.size) this.context.notice('notes', []);
    if (!isDeepStrictEqual(notes, this.context.data().notes)) this.context.publish({ notes });
  }
}
