import { createInterface } from 'node:readline';
import * as v from 'valibot';
import { ACTIONS_BY_NAME } from '../actions/list';
import { makeContext, prepare } from '../actions/perform';
import { ignoreClosedPipe } from '../cli/output';
import { keepingDropped } from '../dashboard/dropped-messages';
import { type Job, type JobLine, JobSchema } from '../dashboard/job';
import { noteEnd } from '../dashboard/job-end';
import { logError } from '../data/os/debug-log';
import { TAG_VARIABLE } from '../data/os/processes';
import { parseJson } from '../domain/events';
import { problemOf, usageError } from '../domain/refusal';
import type { PlanReply, Reply } from '../domain/request';
import { type TerminalCommand, type TerminalEnd, TerminalEndSchema } from '../domain/terminal-command';

const MOST_CHARACTERS = 2_000_000;

function reply(value: JobLine): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

/** The job comes first, and then the end of each command that we ask the dashboard to run. */
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function atTerminal(command: TerminalCommand): Promise<TerminalEnd> {
  reply({ command });
  const { success, output } = v.safeParse(TerminalEndSchema, parseJson((await input.next()).value ?? ''));
  return success
    ? output
    : { status: null, stdout: '', stderr: 'The dashboard was closed, so there is no terminal to ask at.' };
}

async function perform(job: Job): Promise<PlanReply | Reply> {
  const action = ACTIONS_BY_NAME.get(job.action);
  if (!action) throw usageError(`There is no action ${job.action}.`, 'Quit the dashboard and open it again.');
  const context = makeContext(job.workspace, (progress) => reply({ progress }), atTerminal);
  const prepared = prepare(action, job.input, context);
  if (job.step === 'plan') return { plan: await prepared.plan() };
  const { message, failed, data } = await keepingDropped(job, () => prepared.apply(job.approved));
  const rest = message.length > MOST_CHARACTERS ? `\n… \`mission-control ${job.action}\` prints the rest.` : '';
  return {
    outcome: {
      message: message.slice(0, MOST_CHARACTERS) + rest,
      failed,
      data: action.effect === 'reads' ? undefined : data,
    },
  };
}

function replyTo(error: unknown): Reply {
  const problem = problemOf(error);
  if (problem.code !== 'usage') logError('running an action of the dashboard', error);
  return { problem };
}

async function serve(): Promise<PlanReply | Reply> {
  const job = v.parse(JobSchema, parseJson((await input.next()).value ?? ''));
  const end = await perform(job).catch(replyTo);
  if (!('plan' in end)) noteEnd(job, end as Reply);
  return end;
}

// A key is pressed by a person, also in a dashboard that was opened from an agent's shell.
for (const name of ['PI_AGENT_NAME', TAG_VARIABLE]) delete process.env[name];
ignoreClosedPipe();
serve()
  .catch(replyTo)
  .then(reply)
  .finally(() => process.stdin.destroy());
