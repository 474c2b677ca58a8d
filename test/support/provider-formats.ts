import { hash } from 'node:crypto';
import type { Server } from 'node:http';
import { WebSocketServer } from 'ws';
import { type Call, FORMATS, type Format, usageLimit } from './model-formats';

/** The providers that pi and OpenCode ship, each under a path of its own, as those two speak to them. */

const SIGNATURE = hash('sha256', 'a thought', 'base64');
const [anthropic, responses] = [FORMATS['/v1/messages'], FORMATS['/v1/responses']];
const named = ({ bash, tool = 'bash', input = { command: bash } }: Call) => ({ tool, input });

const anthropicMessages: Format = {
  ...anthropic,
  reply: (reply, send, body) => anthropic.reply({ ...reply, calls: reply.calls.map(named) }, send, body),
};

/** Codex reads only an item's end. These two also need its start and its pieces. */
const openAiResponses: Format = {
  ...responses,
  reply(reply, send, body) {
    const output = [];
    function stream(event) {
      if (!event.item) {
        const status = event.type === 'response.completed' ? 'completed' : 'in_progress';
        return send({ ...event, response: { ...event.response, created_at: 1, model: body.model, status, output } });
      }
      const item = { id: `fc_${event.item.call_id}`, status: 'completed', ...event.item };
      const at = { output_index: output.push(item) - 1, item_id: item.id };
      const piece = (type: string, fields: object) => send({ type: `response.${type}`, ...at, ...fields });
      piece('output_item.added', { item: { ...item, content: [], summary: [], arguments: item.arguments && '' } });
      if (item.content) piece('output_text.delta', { content_index: 0, delta: item.content[0].text });
      if (item.summary) piece('reasoning_summary_text.delta', { summary_index: 0, delta: item.summary[0].text });
      if (item.arguments) piece('function_call_arguments.delta', { delta: item.arguments });
      piece('output_item.done', { item });
    }
    responses.reply({ ...reply, calls: reply.calls.map(named) }, stream, body);
  },
};

const gemini: Format = {
  messages: ({ systemInstruction, contents }) =>
    [{ ...systemInstruction, role: 'system' }, ...contents].map(({ role, parts = [] }) => ({
      role: role === 'model' ? 'assistant' : parts.some((part) => part.functionResponse) ? 'tool' : role,
      text: parts.flatMap((part) => part.text ?? []).join('\n'),
    })),
  faults: ({ contents }) =>
    contents.flatMap(({ parts }, at: number) => {
      const calls = parts.filter((part) => part.functionCall);
      const results = contents[at + 1]?.parts.filter((part) => part.functionResponse) ?? [];
      const isSigned = [SIGNATURE, 'skip_thought_signature_validator'].includes(calls[0]?.thoughtSignature);
      return [
        ...(calls.length === results.length ? [] : ['calls and results differ in number']),
        ...(calls.length && !isSigned ? ['a call with no thought signature'] : []),
      ];
    }),
  reply({ say, calls, usage }, send) {
    const parts = [
      { thought: true, text: 'Let me think.' },
      ...(say ? [{ text: say }] : []),
      ...calls.map(named).map(({ tool, input }, at) => ({
        functionCall: { name: tool, args: input },
        thoughtSignature: at ? undefined : SIGNATURE,
      })),
    ];
    const promptTokenCount = usage.input + usage.cacheRead + usage.cacheWrite;
    // Unlike the others, Google counts thoughts apart from the reply.
    const thoughtsTokenCount = Math.min(5, usage.output);
    send({
      candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount,
        cachedContentTokenCount: usage.cacheRead,
        candidatesTokenCount: usage.output - thoughtsTokenCount,
        thoughtsTokenCount,
        totalTokenCount: promptTokenCount + usage.output,
      },
    });
  },
};

const CHATGPT_PATH = '/chatgpt/codex/responses';
const SHIPPED = {
  '/anthropic/v1/messages': anthropicMessages,
  '/openai/v1/responses': openAiResponses,
  [CHATGPT_PATH]: openAiResponses,
};

/** Google names the model in the path. */
export const modelInPath = (url: string) => /^\/google\/v1beta\/models\/([^:]+):streamGenerateContent/.exec(url)?.[1];

export function formatAt(url: string): Format | undefined {
  const [path] = url.split('?');
  return modelInPath(url) ? gemini : (SHIPPED[path] ?? FORMATS[path]);
}

/** Google words a day's quota and a minute's alike, and only the details tell them apart. */
export function googleQuota(span: 'Day' | 'Minute', seconds: number) {
  const quotaId = `GenerateRequestsPer${span}PerProjectPerModel-FreeTier`;
  return {
    code: 429,
    status: 'RESOURCE_EXHAUSTED',
    message: 'You exceeded your current quota, please check your plan and billing details.',
    details: [
      { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId, quotaValue: '250' }] },
      { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${seconds}s` },
    ],
  };
}

/** The 429 of the provider at that path, for a quota that is used up. */
export function limitAt(url: string, resetsAt: number) {
  if (modelInPath(url)) return { headers: {}, error: googleQuota('Day', resetsAt - Math.floor(Date.now() / 1000)) };
  return usageLimit(url.replace(/^\/anthropic/, ''), resetsAt);
}

function rateLimitsIn(headers: Headers) {
  const windowOf = (rank: string) => {
    const [used_percent, window_minutes, reset_at] = ['used-percent', 'window-minutes', 'reset-at'].map((name) =>
      Number(headers.get(`x-codex-${rank}-${name}`)),
    );
    return window_minutes ? { used_percent, window_minutes, reset_at } : null;
  };
  return { type: 'codex.rate_limits', rate_limits: { primary: windowOf('primary'), secondary: windowOf('secondary') } };
}

/** The ChatGPT log-in's WebSocket. It remembers the conversation, and passes each request on to the same path. */
export function serveChatGptSocket(server: Server) {
  const sockets = new WebSocketServer({ server, path: CHATGPT_PATH });
  sockets.on('connection', (socket, { headers: { authorization } }) => {
    let history = [];
    socket.on('message', async (data) => {
      const { previous_response_id, ...body } = JSON.parse(String(data));
      const input = [...(previous_response_id ? history : []), ...body.input];
      const request = { method: 'POST', headers: { authorization }, body: JSON.stringify({ ...body, input }) };
      const response = await fetch(`http://127.0.0.1:${server.address().port}${CHATGPT_PATH}`, request);
      if (!response.ok) return socket.send(JSON.stringify({ ...(await response.json()), status: response.status }));
      const events = (await response.text()).match(/(?<=^data: ).*/gm);
      history = [...input, ...JSON.parse(events.at(-1)).response.output];
      for (const event of [JSON.stringify(rateLimitsIn(response.headers)), ...events]) socket.send(event);
    });
  });
}
