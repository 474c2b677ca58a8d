import { json } from 'node:stream/consumers';
import * as v from 'valibot';
import { ACTIONS_BY_NAME } from '../actions/list';
import { makeContext, prepare } from '../actions/perform';
import { ignoreClosedPipe } from '../cli/output';
import { JobSchema } from '../dashboard/job';
import { logError } from '../data/os/debug-log';
import { TAG_VARIABLE } from '../data/os/processes';
import type { Reply } from '../domain/feed';
import { problemOf, usageError } from '../domain/refusal';

const MOST_CHARACTERS = 2_000_000;

function reply(value: Reply): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

async function perform(): Promise<Reply> {
  const job = v.parse(JobSchema, await json(process.stdin));
  const action = ACTIONS_BY_NAME.get(job.action);
  if (!action) throw usageError(`There is no action ${job.action}.`, 'Quit the dashboard and open it again.');
  const context = makeContext(job.workspace, (progress) => reply({ progress }));
  const prepared = prepare(action, job.input, context);
  if (job.step === 'plan') return { plan: await prepared.plan() };
  const { message, failed, data } = await prepared.apply(job.approved);
  const rest = message.length > MOST_CHARACTERS ? `\n… \`mission-control ${job.action}\` prints the rest.` : '';
  return {
    outcome: {
      message: message.slice(0, MOST_CHARACTERS) + rest,
      failed,
      data: action.effect === 'reads' ? undefined : data,
    },
  };
}

// A key is pressed by a person, also in a dashboard that was opened from an agent's shell.
for (const name of ['PI_AGENT_NAME', TAG_VARIABLE]) delete process.env[name];
ignoreClosedPipe();
perform().then(reply, (error) => {
  const problem = problemOf(error);
  if (problem.code !== 'usage') logError('running an action of the dashboard', error);
  reply({ problem });
});
