import { createServer } from 'node:http';

/**
 * A scripted model on loopback that speaks the wire formats of pi, Claude Code and Codex.
 * It keeps no state: the script is in the last prompt that has one, and the step is the number
 * of replies after that prompt. So parallel, resumed and forked agents all work.
 */
export type Step = { bash?: string; tool?: string; namespace?: string; input?: object; say?: string; fail?: number };

export function script(label: string, ...steps: (Step | string)[]) {
  const json = JSON.stringify(steps.map((step) => (typeof step === 'string' ? { bash: step } : step)));
  // A step may hold the script of a subagent, whose marks must not count here.
  return `${label} SCRIPT${json.replace(/(SCRIPT)\[|\](END)/g, (mark) => mark.replace('S', '\\u0053').replace('E', '\\u0045'))}END`;
}

function stepsIn(prompt: string): Step[] | undefined {
  const found = [...prompt.matchAll(/SCRIPT(\[.*?\])END/g)].at(-1);
  return found && JSON.parse(found[1]);
}

const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('\n');

let serial = 0;
const unique = (prefix) => `${prefix}_${process.pid}_${++serial}`;

const chatCompletions = {
  messages: (body) => body.messages.map((m) => ({ role: m.role, text: textOf(m.content) })),
  reply(step, send) {
    const name = step.bash ? 'bash' : step.tool;
    const input = JSON.stringify(step.input ?? { command: step.bash });
    const call = { index: 0, id: unique('call'), type: 'function', function: { name, arguments: input } };
    const delta = name ? { role: 'assistant', tool_calls: [call] } : { role: 'assistant', content: step.say };
    send({ choices: [{ index: 0, delta }] });
    send({
      choices: [{ index: 0, delta: {}, finish_reason: name ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 },
    });
  },
};

const anthropicMessages = {
  messages: chatCompletions.messages,
  reply(step, send, body) {
    const name = step.bash ? 'Bash' : step.tool;
    const usage = { input_tokens: 1000, output_tokens: 1 };
    const message = { id: unique('msg'), type: 'message', role: 'assistant', model: body.model, content: [], usage };
    send({ type: 'message_start', message });
    const block = name ? { type: 'tool_use', id: unique('toolu'), name, input: {} } : { type: 'text', text: '' };
    send({ type: 'content_block_start', index: 0, content_block: block });
    const delta = name
      ? { type: 'input_json_delta', partial_json: JSON.stringify(step.input ?? { command: step.bash }) }
      : { type: 'text_delta', text: step.say };
    send({ type: 'content_block_delta', index: 0, delta });
    send({ type: 'content_block_stop', index: 0 });
    send({
      type: 'message_delta',
      delta: { stop_reason: name ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: 100 },
    });
    send({ type: 'message_stop' });
  },
};

const openAiResponses = {
  messages: (body) =>
    body.input.map((item) => ({
      role: item.type === 'function_call' ? 'assistant' : item.role,
      text: textOf(item.content),
    })),
  reply(step, send) {
    const id = unique('resp');
    const name = step.bash ? 'exec_command' : step.tool;
    const input = JSON.stringify(step.input ?? { cmd: step.bash, login: false, yield_time_ms: 30_000 });
    const item = name
      ? { type: 'function_call', call_id: unique('call'), namespace: step.namespace, name, arguments: input }
      : { type: 'message', role: 'assistant', id: unique('msg'), content: [{ type: 'output_text', text: step.say }] };
    send({ type: 'response.created', response: { id } });
    send({ type: 'response.output_item.done', item });
    send({
      type: 'response.completed',
      response: { id, usage: { input_tokens: 1000, output_tokens: 100, total_tokens: 1100 } },
    });
  },
};

const FORMATS = {
  '/v1/chat/completions': chatCompletions,
  '/v1/messages': anthropicMessages,
  '/v1/responses': openAiResponses,
};

export async function startModel(stepsFor: (prompt: string) => Step[] | undefined = stepsIn) {
  const requests: { raw: string; prompts: string[] }[] = [];
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    const format = FORMATS[request.url.split('?')[0]];
    if (!format || request.method !== 'POST') return response.writeHead(404).end();
    const body = JSON.parse(raw);
    const messages = format.messages(body);
    let step: Step = { say: 'All done.' };
    // A request with no tools is the harness asking for a title or a summary, not a turn.
    if (body.tools?.length) {
      requests.push({ raw, prompts: messages.filter((m) => m.role === 'user').map((m) => m.text) });
      const at = messages.findLastIndex((m) => m.role === 'user' && stepsFor(m.text));
      const replies = messages.slice(at).filter((m) => m.role === 'assistant').length;
      if (at >= 0) step = stepsFor(messages[at].text)[replies] ?? step;
    }
    if (step.fail) {
      response.writeHead(step.fail, { 'content-type': 'application/json' });
      return response.end(
        JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message: 'scripted failure' } }),
      );
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const send = (data) =>
      response.write(`${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
    format.reply(step, send, body);
    response.end();
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
