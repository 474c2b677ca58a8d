import { stampOf, statOf } from '../../data/os/files';
import { isAlive, refOf } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { type OpenQuestion, readQuestions, writeQuestions } from '../../data/store/questions';
import { isFree } from '../../domain/agent-state';
import { type Answer, type Asking, answerInWords } from '../../domain/question';
import { stateWatcher } from '../fleet/state';
import { queueMessage } from './inbox';
import { type Recording, recordSafely } from './recording';

/**
 * Code of ours that can answer for a harness, such as a hook, posts the question here and waits. The `answer` command
 * puts the user's answer beside it, and that code hands it over. The log abridges, so questions have a file of their own.
 */

const POLL_MS = 50;
const REMEMBERED_ANSWERS = 16;
const MOST_SUMMARY = 4000;

export function openQuestions(agent: AgentPaths): OpenQuestion[] {
  return readQuestions(agent).open.filter(({ asker }) => isAlive(asker));
}

function change(agent: AgentPaths, open: OpenQuestion[], taken: string[] = []): void {
  writeQuestions(agent, {
    version: 1,
    open,
    taken: [...readQuestions(agent).taken, ...taken].slice(-REMEMBERED_ANSWERS),
  });
}

/** Makes the status say that the oldest open question waits. */
export function announce(recording: Recording): void {
  const [first] = openQuestions(recording.agent);
  const { phase, hold } = recording.state;
  if (first && !hold && (phase.name !== 'waiting' || phase.reason !== first.summary))
    recording.emit({ event: 'waiting', message: first.summary });
}

function entryFor({ summary, key, holdsDialog, isLasting, ...fields }: Asking): OpenQuestion {
  const question = { id: crypto.randomUUID().slice(0, 8), ...fields, input: fields.input ?? null };
  return {
    question,
    key,
    holdsDialog,
    isLasting,
    summary: (summary ?? question.text).slice(0, MOST_SUMMARY),
    asker: refOf(process.pid),
  };
}

/** Returns the question's id. */
function postQuestion(recording: Recording, asking: Asking): string {
  const entry = entryFor(asking);
  change(recording.agent, [...openQuestions(recording.agent), entry]);
  announce(recording);
  return entry.question.id;
}

interface Closing {
  /** The answer that the harness took from us. */
  taken?: Answer;
  /** What is asked in its place. */
  next?: OpenQuestion;
}

/** Closes the questions that need no answer from us any more. */
export function closeQuestions(
  recording: Recording,
  isOver: (entry: OpenQuestion) => boolean,
  { taken, next }: Closing = {},
): void {
  const { agent, state } = recording;
  const { open } = readQuestions(agent);
  const closed = open.filter(isOver);
  if (!closed.length) return;
  const rest = open
    .flatMap((entry) => (closed.includes(entry) ? (next ?? []) : entry))
    .filter(({ asker }) => isAlive(asker));
  if ((state.phase.name === 'waiting' || taken) && !state.hold)
    recording.emit({ event: 'answered', choice: taken && answerInWords(taken), message: taken?.message });
  if (rest[0] && !state.hold) recording.emit({ event: 'waiting', message: rest[0].summary });
  else if (
    closed.some(({ isLasting }) => isLasting) &&
    isFree(state) &&
    !state.inbox.queued &&
    state.phase.name === 'pending'
  )
    recording.emit({ event: 'idle' });
  // Readers take no lock, and must not see an agent that waits with its question gone.
  recording.flush();
  change(agent, rest, taken && closed.map(({ question }) => question.id));
}

/** The agent's work was cut short or its dialogs are gone, so only a lasting question is still open. */
export function forgetQuestions({ agent }: Recording): void {
  if (readQuestions(agent).open.length)
    change(
      agent,
      openQuestions(agent).filter(({ isLasting }) => isLasting),
    );
}

/** With no answer, it takes back the one that was given. */
export function setAnswer({ agent }: Recording, id: string, answer: Answer | undefined): void {
  change(
    agent,
    openQuestions(agent).map((entry) => (entry.question.id === id ? { ...entry, answer } : entry)),
  );
}

interface Asker {
  /** The harness no longer waits: its own dialog was answered or cancelled. */
  isOver?(): boolean;
  /** Hands the answers over, and tells whether the harness took them. */
  hand?(answers: Answer[]): boolean | Promise<boolean>;
  /** Whether the answer's message reaches the model with it. If not, it is queued as if sent with `--now`. */
  carriesMessage?(answer: Answer): boolean;
}

async function awaitAnswer(agent: AgentPaths, id: string, asker: Asker): Promise<Answer | undefined> {
  const currentState = stateWatcher(agent);
  let seen: { stamp: string; entry?: OpenQuestion } | undefined;
  const hasNews = (): boolean => {
    const stamp = stampOf(statOf(agent.file('questions.json')));
    if (stamp !== seen?.stamp)
      seen = { stamp, entry: readQuestions(agent).open.find(({ question }) => question.id === id) };
    if (!seen.entry || seen.entry.answer || asker.isOver?.()) return true;
    // While a subagent waits, its parent may end one turn and begin the next.
    const { phase, hold } = currentState();
    const isHidden = phase.name === 'working' || (phase.name === 'idle' && seen.entry.isLasting);
    if (isHidden && !hold) recordSafely(agent, announce);
    return false;
  };
  await waitUntil(hasNews, Number.POSITIVE_INFINITY, POLL_MS);
  return asker.isOver?.() ? undefined : seen?.entry?.answer;
}

/**
 * Asks the user one question after another, up to the first that is declined. It gives the answers that the harness took
 * from us, and none if the asking ended in another way.
 */
export async function askUser(
  agent: AgentPaths,
  [first, ...later]: Asking[],
  asker: Asker,
): Promise<Answer[] | undefined> {
  const answers: Answer[] = [];
  let id = first && recordSafely(agent, (recording) => postQuestion(recording, first));
  while (id) {
    const closing: Closing = {};
    try {
      const answer = await awaitAnswer(agent, id, asker);
      if (!answer) return undefined;
      answers.push(answer);
      const text = !asker.carriesMessage?.(answer) && answer.message;
      if (text) recordSafely(agent, (recording) => queueMessage(recording, { text, urgency: 'now' }));
      const following = answer.accepted ? later.shift() : undefined;
      if (!following && !((await asker.hand?.(answers)) ?? true)) return undefined;
      Object.assign(closing, { taken: answer, next: following && entryFor(following) });
    } finally {
      recordSafely(agent, (recording) => closeQuestions(recording, ({ question }) => question.id === id, closing));
    }
    id = closing.next?.question.id;
  }
  return answers.length ? answers : undefined;
}
