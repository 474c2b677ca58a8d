import * as v from 'valibot';
import { noteHandled } from '../../../core/record/inbox';
import { recordSafely, specOf } from '../../../core/record/recording';
import { startSession } from '../../../core/record/sessions';
import { refOf } from '../../../data/os/processes';
import { AgentPaths } from '../../../data/store/paths';
import { messageOf } from '../../../domain/refusal';
import { withOwnServer } from '../app-server';
import { settingsFor } from '../arguments';
import { JobSchema, openThread } from '../launch';
import { noteCompacted } from '../readings';
import { compact } from '../thread';

/** Compacts a headless agent's conversation. `codex exec` would send `/compact` to the model. */

export async function run([json = '']: string[]): Promise<void> {
  const { root, name, hooks, session } = v.parse(JobSchema, JSON.parse(json));
  const agent = new AgentPaths(root, name);
  const spec = { ...specOf(agent), cwd: process.cwd(), headless: true };
  recordSafely(agent, (recording) => startSession(recording, { process: refOf(process.pid) }));
  try {
    if (!session) throw new Error('There is nothing to compact yet.');
    const flags = [...hooks, ...settingsFor(spec.args, spec.cwd).flags];
    const file = await withOwnServer(flags, { cwd: spec.cwd, env: process.env }, async (connection) => {
      await openThread(connection.call, spec, session);
      return compact(connection, session);
    });
    recordSafely(agent, (recording) => {
      noteCompacted(recording, file);
      noteHandled(recording);
    });
  } catch (error) {
    recordSafely(agent, (recording) => recording.state.hold || noteHandled(recording, messageOf(error)));
  }
}
