import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as v from 'valibot';
import type { HarnessRun } from '../../core/harness/harness';
import { makeFolder, remove, writePrivate } from '../../data/os/files';
import { readTranscript } from '../../data/store/transcripts';
import { parseJson } from '../../domain/events';
import { messageOf } from '../../domain/refusal';
import { splitArguments } from './choice';
import { NO_MODEL } from './messages';
import { type Model, type SessionMessage, SessionMessageSchema } from './schemas';
import { defaultModel, modelNamed, settingsFailure } from './settings';

/** OpenCode ignores a message whose id it has. It sorts by id, and these come before any that it makes itself. */
function withNewIds(messages: readonly SessionMessage[], sessionID: string): SessionMessage[] {
  let count = 0;
  const newId = (kind: string): string => `${kind}_${(count++).toString(16).padStart(12, '0')}${sessionID.slice(-14)}`;
  const ids = new Map<string | undefined, string>(messages.map(({ info }) => [info.id, newId('msg')]));
  return messages.map(({ info, parts }) => {
    const messageID = ids.get(info.id) ?? '';
    const placed = <T extends object>(part: T): T & { id: string; messageID: string } => ({
      ...part,
      id: newId('prt'),
      messageID,
      sessionID,
    });
    return {
      info: { ...info, id: messageID, sessionID, parentID: ids.get(info.parentID) ?? info.parentID },
      parts: parts.map(({ state, tail_start_id: tail, ...part }) => ({
        ...placed(part),
        state: state && { ...state, attachments: state.attachments?.map(placed) },
        tail_start_id: ids.get(tail),
      })),
    } as SessionMessage;
  });
}

function modelFor({ spec }: HarnessRun): Model {
  const model = modelNamed(spec.model ?? splitArguments(spec.args).model) ?? defaultModel(spec.cwd);
  if (model) return model;
  throw new Error(
    'OpenCode has no model to go on with. Choose one in OpenCode, or branch again with --model PROVIDER/ID',
  );
}

/** Makes a session in the run's folder, with the messages of its cut if it has one. Returns the session's id. */
export async function importSession(run: HarnessRun, version: string): Promise<string> {
  const { agent, spec, conversation, env } = run;
  const id = `ses_${randomBytes(13).toString('hex')}`;
  const lines = conversation ? readTranscript(agent, conversation) : [];
  const stored = lines.map((line) => v.parse(SessionMessageSchema, parseJson(line)));
  const messages = withNewIds(stored, id);
  const lacking = messages.filter(({ info }) => info.model?.providerID === NO_MODEL.providerID);
  const model = lacking.length ? modelFor(run) : undefined;
  for (const { info } of lacking) info.model = model;
  // With a title, OpenCode makes no request for one.
  const time = { created: Date.now(), updated: Date.now() };
  const info = { id, slug: agent.name, title: agent.name, projectID: 'global', directory: spec.cwd, version, time };
  const folder = makeFolder(join(agent.home, 'import'));
  const file = join(folder, 'session.json');
  writePrivate(file, JSON.stringify({ info, messages }));
  try {
    // It may exit while it holds a lock in its state folder, which would keep the launch waiting for a minute.
    const importing = promisify(execFile)('opencode', ['import', '--pure', file], {
      cwd: spec.cwd,
      env: { ...env, XDG_STATE_HOME: folder },
    });
    importing.child.stdin?.end();
    const { stdout, stderr } = await importing;
    if (!stdout.includes(id)) throw new Error(`OpenCode did not take the conversation: ${stdout}${stderr}`);
    return id;
  } catch (error) {
    throw new Error(settingsFailure(messageOf(error)) ?? messageOf(error));
  } finally {
    remove(folder);
  }
}
