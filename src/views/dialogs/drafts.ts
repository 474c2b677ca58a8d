import { type AgentRef, DEMO_HARNESS } from '../../domain/agent';
import type { FeedNote } from '../../domain/feed';
import { type Draft, type KeptComment, MESSAGE_FORM, messageDraft, NO_EXTRAS, newNote } from '../../domain/note';
import type { Prompt } from '../../domain/prompt';
import { commentText } from '../../domain/review';
import type { Ui } from '../ui';
import type { Field, Form } from './fields';

/** What was typed into a form is kept, key by key, until it has been used. */

export type FormDraft = FeedNote<Draft>;
type Values = FormDraft['values'];
type Owner = Pick<Form, 'agent' | 'draft'>;

function initialText({ initial, choices }: Field): string {
  return initial ?? choices?.[0] ?? '';
}

/** The newest that no dashboard is working on. */
export function draftOf(ui: Ui, { agent, draft }: Owner): FormDraft | undefined {
  const { workspace } = agent ?? ui.state.data;
  const own = ui.state.data.notes.filter((note) => note.workspace === workspace && note.agent === agent?.name);
  return own.findLast((note): note is FormDraft => note.kind === 'draft' && note.form === draft && !note.isOpen);
}

function blankDraft(ui: Ui, { agent, draft, comments = [] }: Form): FormDraft {
  return {
    ...newNote(agent?.name, Date.now()),
    workspace: (agent ?? ui.state.data).workspace,
    kind: 'draft',
    form: draft,
    values: {},
    comments: comments.map(({ id }) => id),
    isOpen: true,
    isFinished: false,
  };
}

/** A message of comments says that it holds them all, so it gains those that were written after it. */
function withNewComments({ values, comments: held }: FormDraft, { comments = [] }: Form): Values {
  const added = comments.filter(({ id }) => !held.includes(id)).map(commentText);
  return Object.fromEntries(Object.entries(values).map(([name, text]) => [name, [text, ...added].join('\n\n')]));
}

/** A comment that was changed or removed must not be sent as it was. What the user has reworded in a draft stays. */
export function dropComment(ui: Ui, comment: KeptComment): void {
  for (const note of ui.state.data.notes) {
    if (note.kind !== 'draft' || note.isOpen || !note.comments.includes(comment.id)) continue;
    const values = Object.entries(note.values).map(([name, text]) => [
      name,
      text.replace(`\n\n${commentText(comment)}`, ''),
    ]);
    ui.feed.keepNote({ ...note, values: Object.fromEntries(values) });
  }
  ui.feed.dropNotes([comment.id]);
}

/** The form's draft, or a blank one. It gets a new id, so nothing that another dashboard does to the old one touches it. */
export function takeDraft(ui: Ui, form: Form): FormDraft {
  ui.feed.refresh();
  const [earlier, blank] = [draftOf(ui, form), blankDraft(ui, form)];
  if (!earlier) return blank;
  const draft = { ...blank, values: withNewComments(earlier, form), extras: earlier.extras };
  ui.feed.keepNote(draft);
  ui.feed.dropNotes([earlier.id]);
  return draft;
}

export function textIn({ values }: FormDraft, field: Field): string {
  const text = values[field.name];
  return text === undefined || field.choices?.includes(text) === false ? initialText(field) : text;
}

/** `draft` is as it was taken. A form with nothing typed in it leaves none. */
export function saveDraft(ui: Ui, form: Form, draft: FormDraft, texts: readonly string[], at = Date.now()): void {
  const values: Values = {};
  const { images, mode, model } = draft.extras ?? NO_EXTRAS;
  let hasText = Boolean(images.length || mode || model);
  for (const [index, field] of form.fields.entries()) {
    const text = texts[index] ?? '';
    const isOwn = text !== initialText(field) || text === draft.values[field.name];
    if (isOwn && !(field.choices && text === DEMO_HARNESS)) values[field.name] = text;
    hasText ||= isOwn && text.trim() !== '' && field.kind !== 'choice' && field.kind !== 'switch';
  }
  if (hasText) ui.feed.keepNote({ ...draft, values, at });
  else if (ui.state.data.notes.some(({ id }) => id === draft.id)) ui.feed.dropNotes([draft.id]);
}

/** The message form opens with this the next time, after any text that it has. A command is a draft of its own. */
export function addToMessage(ui: Ui, agent: AgentRef, prompt: Prompt): void {
  const found = draftOf(ui, { agent, draft: MESSAGE_FORM });
  const [text, extras] = [found?.values.text ?? '', found?.extras ?? NO_EXTRAS];
  const joins = found && !prompt.isCommand && !text.startsWith('/');
  const earlier = { ...extras, text, images: extras.images.map((path) => ({ path })) };
  const draft = messageDraft(agent.name, joins ? [earlier, prompt] : [prompt], Date.now());
  ui.feed.keepNote({ ...draft, workspace: agent.workspace });
  if (joins) ui.feed.dropNotes([found.id]);
}
