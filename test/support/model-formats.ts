import { hash } from 'node:crypto';

/** The three wire formats of the scripted model: how each is read, what it refuses, and how it streams a reply. */

/** `js` is a script for the `exec` tool of Codex's own models. A string as `input` is for a tool that takes plain text. */
export type Call = { bash?: string; tool?: string; namespace?: string; input?: object | string; js?: string };
/** `input` is what was neither read from the cache nor written to it. `forAnHour` is the cache writes' lifetime. */
export type Usage = { input: number; output: number; cacheRead: number; cacheWrite: number; forAnHour?: boolean };
export type Reply = { say?: string; calls: Call[]; usage: Usage };
export type Message = { role: string; text: string };

export type Format = {
  messages(body): Message[];
  faults(body): string[];
  /** Whether the request is a step of the work, where having `tools` does not tell. */
  isTurn?(body): boolean;
  reply(reply: Reply, send: (data) => void, body): void;
};

const THOUGHT = 'Let me think.';
const sign = (thought: string) => hash('sha256', thought, 'base64');
const blocksOf = (content) => (typeof content === 'string' ? [{ text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((part) => part.text ?? '')
    .join('\n');
const allInput = ({ input, cacheRead, cacheWrite }: Usage) => input + cacheRead + cacheWrite;

let serial = 0;
const unique = (prefix: string) => `${prefix}_${process.pid}_${++serial}`;

function unpaired(calls: string[], results: string[]) {
  return [
    ...calls.filter((id) => !results.includes(id)).map((id) => `the call ${id} has no result`),
    ...results.filter((id) => !calls.includes(id)).map((id) => `the result ${id} has no call`),
  ];
}

const chatCompletions: Format = {
  messages: (body) => body.messages.map(({ role, content }) => ({ role, text: textOf(content) })),
  faults: ({ messages }) =>
    unpaired(
      messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id),
      messages.flatMap((message) => message.tool_call_id ?? []),
    ),
  reply({ say, calls, usage }, send) {
    const delta = (fields: object) => send({ choices: [{ index: 0, delta: { role: 'assistant', ...fields } }] });
    delta({ reasoning_content: THOUGHT });
    if (say) delta({ content: say });
    for (const [index, { bash, tool = 'bash', input = { command: bash } }] of calls.entries()) {
      const call = { name: tool, arguments: JSON.stringify(input) };
      delta({ tool_calls: [{ index, id: unique('call'), type: 'function', function: call }] });
    }
    send({
      choices: [{ index: 0, delta: {}, finish_reason: calls.length ? 'tool_calls' : 'stop' }],
      usage: {
        prompt_tokens: allInput(usage),
        prompt_tokens_details: { cached_tokens: usage.cacheRead },
        completion_tokens: usage.output,
        total_tokens: allInput(usage) + usage.output,
      },
    });
  },
};

const anthropicMessages: Format = {
  messages: chatCompletions.messages,
  faults({ messages }) {
    const blocks = messages.flatMap(({ content }) => blocksOf(content));
    const forged = blocks.filter(
      ({ type, thinking, signature }) => type === 'thinking' && signature !== sign(thinking),
    );
    const calls = blocks.filter(({ type }) => type === 'tool_use').map(({ id }) => id);
    const turns = messages.filter(({ role }) => role !== 'system').map(({ content }) => blocksOf(content));
    // Each result must be in the message straight after its call.
    const misplaced = [...turns, []].flatMap((turn, at) =>
      unpaired(
        (turns[at - 1] ?? []).filter(({ type }) => type === 'tool_use').map(({ id }) => id),
        turn.flatMap((block) => block.tool_use_id ?? []),
      ),
    );
    return [
      ...misplaced,
      ...calls.filter((id, at) => !/^[\w-]+$/.test(id) || calls.indexOf(id) < at).map((id) => `the id ${id} is bad`),
      ...blocks.filter(({ type, text }) => type === 'text' && !text.trim()).map(() => 'an empty text'),
      ...forged.map(() => 'altered thinking'),
    ];
  },
  reply({ say, calls, usage }, send, { model }) {
    const { input, cacheRead, cacheWrite, forAnHour } = usage;
    const counts = {
      input_tokens: input,
      cache_read_input_tokens: cacheRead,
      cache_creation_input_tokens: cacheWrite,
      cache_creation: {
        ephemeral_5m_input_tokens: forAnHour ? 0 : cacheWrite,
        ephemeral_1h_input_tokens: forAnHour ? cacheWrite : 0,
      },
      output_tokens: 1,
    };
    send({
      type: 'message_start',
      message: { id: unique('msg'), type: 'message', role: 'assistant', model, content: [], usage: counts },
    });
    let index = 0;
    function block(start: object, ...deltas: object[]) {
      send({ type: 'content_block_start', index, content_block: start });
      for (const delta of deltas) send({ type: 'content_block_delta', index, delta });
      send({ type: 'content_block_stop', index: index++ });
    }
    block(
      { type: 'thinking', thinking: '', signature: '' },
      { type: 'thinking_delta', thinking: THOUGHT },
      { type: 'signature_delta', signature: sign(THOUGHT) },
    );
    if (say) block({ type: 'text', text: '' }, { type: 'text_delta', text: say });
    for (const { bash, tool: name = 'Bash', input = { command: bash } } of calls)
      block(
        { type: 'tool_use', id: unique('toolu'), name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      );
    send({
      type: 'message_delta',
      delta: { stop_reason: calls.length ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: usage.output },
    });
    send({ type: 'message_stop' });
  },
};

/** Codex's own models get their tools among the input, in namespaces. */
const responsesTools = ({ tools = [], input }) =>
  [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
    (tool) =>
      tool.tools?.map((each) => ({ ...each, namespace: tool.name === 'functions' ? undefined : tool.name })) ?? tool,
  );

/** Where the model has `exec`, it reaches the tools that it was not given through one script, as Codex's own models do. */
function responsesCalls(calls: Call[], body): object[] {
  const offered = responsesTools(body);
  const find = (wanted: string) => offered.find(({ name }) => name === wanted);
  const call = (name: string, input: Call['input'], namespace = find(name)?.namespace) => ({
    call_id: unique('call'),
    name,
    namespace,
    ...(typeof input === 'string'
      ? { type: 'custom_tool_call', input }
      : { type: 'function_call', arguments: JSON.stringify(input) }),
  });
  const direct: object[] = [];
  const nested: string[] = [];
  for (const { js, bash, tool = 'exec_command', namespace, input: given } of calls) {
    const input = given ?? { cmd: bash, login: false, yield_time_ms: 30_000 };
    if (js) direct.push(call('exec', js));
    else if (find(tool) || !find('exec')) direct.push(call(tool, input, namespace));
    else {
      const name = namespace ? `${namespace}__${tool}` : tool;
      nested.push(`tools.${name}(${JSON.stringify(input)}).then(${tool === 'view_image' ? 'image' : 'text'})`);
    }
  }
  const script = `// @exec: {"yield_time_ms": 600000}\nawait Promise.all([${nested.join(', ')}]);`;
  return nested.length ? [...direct, call('exec', script)] : direct;
}

const openAiResponses: Format = {
  // Codex's requests for a title or a review have tools too, but want their answer in a schema.
  isTurn: (body) => responsesTools(body).length > 0 && !body.text?.format,
  messages: (body) =>
    body.input.map(({ type, role, content }, at: number) => {
      // Codex drops the rest of a reply for a subagent's report, and asks again.
      if (type === 'reasoning' && body.input[at + 1]?.type === 'agent_message') return { role: 'dropped', text: '' };
      // A subagent's task comes in a part that only the provider can read.
      const task = type === 'agent_message' && content.find((part) => part.encrypted_content)?.encrypted_content;
      if (task) return { role: 'user', text: task };
      return { role: /_call$|^reasoning$/.test(type) ? 'assistant' : role, text: textOf(content) };
    }),
  faults({ input }) {
    // Codex tells of a goal in a result that belongs to no call.
    const idsOf = (wanted: string) => input.filter(({ type }) => type === wanted).flatMap((item) => item.call_id ?? []);
    const isBroken = (item, at: number) =>
      item.type === 'reasoning' &&
      (item.encrypted_content !== sign(THOUGHT) || (input[at + 1]?.role ?? 'assistant') === 'user');
    return [
      ...unpaired(idsOf('function_call'), idsOf('function_call_output')),
      ...unpaired(idsOf('custom_tool_call'), idsOf('custom_tool_call_output')),
      ...input.filter(isBroken).map(() => 'altered or lone thinking'),
    ];
  },
  reply({ say, calls, usage }, send, body) {
    const id = unique('resp');
    const item = (fields: object) => send({ type: 'response.output_item.done', item: fields });
    send({ type: 'response.created', response: { id } });
    item({
      type: 'reasoning',
      id: unique('rs'),
      summary: [{ type: 'summary_text', text: THOUGHT }],
      encrypted_content: sign(THOUGHT),
    });
    if (say)
      item({ type: 'message', role: 'assistant', id: unique('msg'), content: [{ type: 'output_text', text: say }] });
    for (const call of responsesCalls(calls, body)) item(call);
    const counts = {
      input_tokens: allInput(usage),
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 5 },
      total_tokens: allInput(usage) + usage.output,
    };
    send({ type: 'response.completed', response: { id, usage: counts } });
  },
};

export const FORMATS = {
  '/v1/chat/completions': chatCompletions,
  '/v1/messages': anthropicMessages,
  '/v1/responses': openAiResponses,
};

/** The 429 with which a provider says that a subscription is used up. */
export function usageLimit(url: string, resetsAt: number) {
  if (url.startsWith('/v1/messages')) {
    const unified = { status: 'rejected', reset: resetsAt, 'representative-claim': 'five_hour' };
    const headers = Object.entries(unified).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
    return {
      headers: { 'retry-after': 3 * 3600, ...Object.fromEntries(headers) },
      error: { type: 'rate_limit_error', message: "This request would exceed your account's rate limit." },
    };
  }
  return {
    headers: {
      'x-codex-primary-used-percent': 100,
      'x-codex-primary-window-minutes': 300,
      'x-codex-primary-reset-at': resetsAt,
    },
    error: {
      type: 'usage_limit_reached',
      message: 'The usage limit has been reached',
      plan_type: 'plus',
      resets_at: resetsAt,
    },
  };
}

/** The headers with which a provider says how much of a subscription is used. The resets are in an hour and in a day. */
export function quotaHeaders(url: string, used: number[] = []) {
  const windows = [
    { anthropic: '5h', codex: 'primary', minutes: 300, resetsIn: 3600 },
    { anthropic: '7d', codex: 'secondary', minutes: 10_080, resetsIn: 86_400 },
  ];
  const headers = used.map((percent, at) => {
    const { anthropic, codex, minutes, resetsIn } = windows[at];
    const reset = Math.ceil(Date.now() / 1000) + resetsIn;
    const [prefix, fields] = url.includes('/messages')
      ? [`anthropic-ratelimit-unified-${anthropic}`, { utilization: percent / 100, reset }]
      : [`x-codex-${codex}`, { 'used-percent': percent, 'window-minutes': minutes, 'reset-at': reset }];
    return Object.entries(fields).map(([name, value]) => [`${prefix}-${name}`, value]);
  });
  return Object.fromEntries(headers.flat());
}
