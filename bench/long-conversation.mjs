import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const TURNS_IN_A_PROMPT = 5;

/**
 * Adds turns to a demo agent that has finished a prompt, by writing its log, its ledger and its transcript directly.
 * Each new checkpoint has the files of the last real one. `lastReply` is the reply of the last turn.
 */
export function lengthenConversation(root, name, { turns, lastReply }) {
  const dir = join(root, 'agents', name);
  const own = (file) => join(dir, '.git/mission-control', file);
  const last = JSON.parse(readFileSync(own('checkpoints.jsonl'), 'utf8').trim().split('\n').at(-1));
  const { file } = last.conversation;
  const [log, ledger, transcript] = [[], [], []];
  let { id, turn, at } = last;
  let bytes = readFileSync(file).length;
  at = Date.now();
  const emit = (event, fields) => log.push(JSON.stringify({ ts: at, event, agent: name, turn, ...fields }));
  const note = (entry) => {
    transcript.push(JSON.stringify({ ...entry, at }));
    bytes += Buffer.byteLength(transcript.at(-1)) + 1;
  };
  for (let step = 0; step < turns; step++) {
    const prompt = step % TURNS_IN_A_PROMPT ? undefined : `Go on with part ${step / TURNS_IN_A_PROMPT}.`;
    const isAnswer = step === turns - 1 || (step + 1) % TURNS_IN_A_PROMPT === 0;
    [turn, at] = [turn + 1, at + 1];
    const usual = `Turn ${turn} is **done**:\n\n\`\`\`js\nif (done) {\n  report(${turn});\n}\n\`\`\``;
    const reply = (step === turns - 1 && lastReply) || (isAnswer ? usual : `I will read part ${turn}.`);
    emit('turn_start', { prompt });
    if (prompt) note({ role: 'user', text: prompt });
    note({ role: 'assistant', text: reply });
    if (!isAnswer) {
      const call = { tool: 'read', toolCallId: `call-${turn}` };
      const input = { path: `src/part-${turn}.js` };
      emit('tool_call', { ...call, input });
      emit('tool_result', { ...call, error: false });
      note({ role: 'tool', text: '', tool: 'read', input, callId: call.toolCallId });
      note({ role: 'result', text: `  const part = ${turn};\n`.repeat(20), callId: call.toolCallId });
    }
    at++;
    ledger.push(JSON.stringify({ ...last, id: ++id, kind: 'turn', at, turn, conversation: { file, bytes } }));
    const changes = { commit: last.commit, files: [], added: 0, removed: 0 };
    emit('turn_end', { toolResultCount: isAnswer ? 0 : 1, ...changes, reply: reply.slice(0, 4000) });
    if (isAnswer) emit('agent_end');
  }
  emit('exited', { code: 0 });
  const append = (path, lines) => appendFileSync(path, `${lines.join('\n')}\n`);
  append(join(dir, 'audit.jsonl'), log);
  append(own('checkpoints.jsonl'), ledger);
  append(file, transcript);
  const saved = JSON.parse(readFileSync(own('saved-state.json'), 'utf8'));
  saved.state.checkpoints.next = id + 1;
  saved.state.conversation = { file, bytes };
  writeFileSync(own('saved-state.json'), JSON.stringify(saved));
}
