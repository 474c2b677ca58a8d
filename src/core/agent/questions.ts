import { stampOf, statOf } from '../../data/os/files';
import { isAlive, refOf } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { type OpenQuestion, readQuestions, writeQuestions } from '../../data/store/questions';
import { type Answer, answerInWords, type Question } from '../../domain/question';
import { type Recording, recordSafely } from './recording';
import { stateWatcher } from './state';

/**
 * Code of ours that can answer for a harness, such as a hook, posts the question here and waits. The `answer` command
 * puts the user's answer beside it, and that code hands it over. The log abridges, so questions have a file of their own.
 */

const POLL_MS = 50;
const REMEMBERED_ANSWERS = 16;
const MOST_SUMMARY = 4000;

export interface Asking extends Omit<Question, 'id'> {
  summary?: string;
  key?: string;
}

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
function announce(recording: Recording): void {
  const [first] = openQuestions(recording.agent);
  const { phase, reason, intent } = recording.state;
  if (first && !intent && (phase !== 'waiting' || reason !== first.summary))
    recording.emit({ event: 'waiting', message: first.summary });
}

/** Returns the question's id. */
export function postQuestion(recording: Recording, { summary, key, ...fields }: Asking): string {
  const question = { id: crypto.randomUUID().slice(0, 8), ...fields, input: fields.input ?? null };
  const entry = {
    question,
    key,
    summary: (summary ?? question.text).slice(0, MOST_SUMMARY),
    asker: refOf(process.pid),
  };
  change(recording.agent, [...openQuestions(recording.agent), entry]);
  announce(recording);
  return question.id;
}

/** Closes the questions that need no answer from us any more. */
export function closeQuestions(recording: Recording, isOver: (entry: OpenQuestion) => boolean, taken?: Answer): void {
  const { agent, state } = recording;
  const { open } = readQuestions(agent);
  const closed = open.filter(isOver);
  if (!closed.length) return;
  const rest = open.filter((entry) => !closed.includes(entry) && isAlive(entry.asker));
  change(agent, rest, taken && closed.map(({ question }) => question.id));
  if (state.waiting && !state.intent)
    recording.emit({ event: 'answered', choice: taken && answerInWords(taken), message: taken?.message });
  announce(recording);
}

/** The agent's work has ended or begins anew, so nothing that it asked before is open. */
export function forgetQuestions({ agent }: Recording): void {
  if (readQuestions(agent).open.length) change(agent, []);
}

/** With no answer, it takes back the one that was given. */
export function setAnswer({ agent }: Recording, id: string, answer: Answer | undefined): void {
  change(
    agent,
    openQuestions(agent).map((entry) => (entry.question.id === id ? { ...entry, answer } : entry)),
  );
}

export interface Asker {
  /** The harness no longer waits: its own dialog was answered or cancelled. */
  isOver?(): boolean;
  /** Hands the answer over, and tells whether the harness took it. */
  hand?(answer: Answer): boolean | Promise<boolean>;
}

/** Asks the user, and gives the answer that the harness took from us. It gives none if the question ends otherwise. */
export async function askUser(agent: AgentPaths, asking: Asking, asker: Asker = {}): Promise<Answer | undefined> {
  const id = recordSafely(agent, (recording) => postQuestion(recording, asking));
  if (!id) return undefined;
  const isThis = ({ question }: OpenQuestion): boolean => question.id === id;
  const currentState = stateWatcher(agent);
  let seen: { stamp: string; entry?: OpenQuestion } | undefined;
  const hasNews = (): boolean => {
    const stamp = stampOf(statOf(agent.file('questions.json')));
    if (stamp !== seen?.stamp) seen = { stamp, entry: readQuestions(agent).open.find(isThis) };
    if (!seen.entry || seen.entry.answer || asker.isOver?.()) return true;
    // While a subagent waits, its parent may end one turn and begin the next.
    const { phase, intent } = currentState();
    if (phase === 'working' && !intent) recordSafely(agent, announce);
    return false;
  };
  let taken: Answer | undefined;
  try {
    await waitUntil(hasNews, Number.POSITIVE_INFINITY, POLL_MS);
    const answer = asker.isOver?.() ? undefined : seen?.entry?.answer;
    if (answer && ((await asker.hand?.(answer)) ?? true)) taken = answer;
    return taken;
  } finally {
    recordSafely(agent, (recording) => closeQuestions(recording, isThis, taken));
  }
}
