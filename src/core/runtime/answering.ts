import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';
import { type OpenQuestion, readQuestions } from '../../data/store/questions';
import type { AgentView } from '../../domain/agent-view';
import { type Answer, answerTo, type Question } from '../../domain/question';
import { Refusal } from '../../domain/refusal';
import { viewAgent } from '../fleet/agent-reader';
import { readState } from '../fleet/state';
import type { Harnesses } from '../harness/harness';
import { harnessOf } from '../harness/lookup';
import { openQuestions, setAnswer } from '../record/questions';
import { withRecording } from '../record/recording';

const TAKE_MS = 15_000;

function requireAnswerable({ name, status, question }: AgentView): void {
  if (!question) {
    const hint = `To tell it something, use \`mission-control send ${name} TEXT\`.`;
    throw new Refusal('no_question', `${name} has no open question: it is ${status}.`, hint);
  }
  if (question.kind !== 'dialog') return;
  const hint = `Go there with \`mission-control attach ${name}\`.`;
  throw new Refusal('own_dialog', `${name} asks in a way that only its own terminal can answer.`, hint);
}

function questionChanged(name: string, what: string): Refusal {
  return new Refusal(
    'question_changed',
    `The question of ${name} ${what}, so your answer was not used.`,
    `\`mission-control answer ${name}\` shows what it asks now.`,
  );
}

interface Reply {
  choice: string;
  message?: string;
  /** The question that the user saw. */
  id?: string;
}

/** Answers the agent's open question, and returns once the agent has taken the answer. */
export async function answerAgent(
  agent: AgentPaths,
  harnesses: Harnesses,
  reply: Reply,
): Promise<{ question: Question; answer: Answer }> {
  const { name } = agent;
  const view = viewAgent(agent);
  requireAnswerable(view);
  const id = reply.id ?? view.question?.id ?? '';
  const find = (): OpenQuestion | undefined => openQuestions(agent).find(({ question }) => question.id === id);
  const given = withRecording(agent, (recording) => {
    const entry = find();
    if (!entry || recording.state.hold) throw questionChanged(name, 'is no longer the one that you saw');
    if (entry.answer) throw questionChanged(name, 'has just been answered');
    const answer = answerTo(entry.question, reply.choice, reply.message);
    setAnswer(recording, id, answer);
    return { question: entry.question, answer };
  });
  const answeredAt = Date.now();
  const isClosed = await waitUntil(() => !find(), TAKE_MS);
  if (!isClosed) withRecording(agent, (recording) => setAnswer(recording, id, undefined));
  const wasHanded = readQuestions(agent).taken.includes(id);
  const harness = harnessOf(harnesses, view);
  const hasMovedOn = (): boolean =>
    openQuestions(agent).length > 0 || !harness?.stillAsks?.(readState(agent), answeredAt);
  if (wasHanded && (await waitUntil(hasMovedOn, TAKE_MS))) return given;
  if (isClosed && !wasHanded) throw questionChanged(name, 'was answered in its own terminal first, or ended');
  throw new Refusal('not_taken', `${name} has not taken the answer.`, `Look with \`mission-control attach ${name}\`.`);
}
