import { createServer } from 'node:http';
import { type Call, type Message, quotaHeaders, type Reply, type Usage } from './model-formats';
import { formatAt, googleQuota, limitAt, modelInPath, serveChatGptSocket } from './provider-formats';

/**
 * A scripted model on loopback that speaks the wire formats of every harness.
 * Like the real ones, it thinks before each reply, and refuses altered thinking and a call with no result.
 * The script is in the last prompt that has one, and the step is the number
 * of replies after that prompt. So parallel, resumed and forked agents all work.
 */
export type Step = Call & {
  /** Several calls in one reply. A string is a shell command. */
  calls?: (Call | string)[];
  say?: string;
  /** An HTTP status to fail with: always, or only the first `times` that the step is asked for. */
  fail?: number;
  times?: number;
  /** The request is never answered. */
  hangs?: boolean;
  usage?: Partial<Usage>;
  /** A usage limit refuses the step for this many seconds, to the program that first asks for it. */
  limitFor?: number;
  /** The percentages of a subscription that are used, in five hours and in the week. */
  quota?: [number, number];
};

export function script(label: string, ...steps: (Step | string)[]) {
  const json = JSON.stringify(steps.map((step) => (typeof step === 'string' ? { bash: step } : step)));
  // A step may hold the script of a subagent, whose marks must not count here.
  return `${label} SCRIPT${json.replace(/(SCRIPT)\[|\](END)/g, (mark) => mark.replace('S', '\\u0053').replace('E', '\\u0045'))}END`;
}

function stepsIn(prompt: string): Step[] | undefined {
  const found = [...prompt.matchAll(/SCRIPT(\[.*?\])END/g)].at(-1);
  // `opencode run` quotes an argument that has spaces, and escapes the quotes in it.
  return found && JSON.parse(prompt.startsWith('"') ? found[1].replaceAll('\\"', '"') : found[1]);
}

const USAGE: Usage = { input: 1000, output: 100, cacheRead: 0, cacheWrite: 0 };
/** Under `/ollama` it needs no key, and this answers each of Codex's checks. */
const OLLAMA = { version: '0.99.0', models: [{ name: 'gpt-oss:20b' }] };
const COMPACTION = /create a detailed summary|CONTEXT CHECKPOINT COMPACTION|context summarization (assistant|agent)/i;
/** The empty script ends the work, where the harness has kept the prompt that began it. */
const SUMMARY = `<summary>${script('The work so far.')}</summary>`;

/** `turn` has tools, `compaction` asks for a summary, `review` for a verdict on a permission, and `aside` is anything else, such as a title. */
type Kind = 'turn' | 'compaction' | 'review' | 'aside';

const ANSWERS = { compaction: SUMMARY, review: '{"outcome":"allow"}', aside: 'All done.' };

function replyTo(step: Step, usage: Usage): Reply {
  const calls = step.calls ?? (step.bash || step.tool || step.js ? [step] : []);
  return { usage, say: step.say, calls: calls.map((call) => (typeof call === 'string' ? { bash: call } : call)) };
}

export async function startModel(stepsFor: (prompt: string) => Step[] | undefined = stepsIn) {
  const requests: { raw: string; prompts: string[]; path: string }[] = [];
  /** Every request that was answered, and so would be paid for. */
  const served: { kind: Kind; model: string; usage: Usage; tokens: number }[] = [];
  /** Why requests were refused as a real API would refuse them. */
  const refused: string[] = [];
  /** A harness sends these when it likes, so they are free unless a test sets their usage. */
  const asides: { usage: Partial<Usage> } = { usage: { input: 0, output: 0 } };
  /** The usage limits that have begun, by their length. `resetsAt` is in epoch seconds. */
  const limits = new Map<number, { asker: string; resetsAt: number }>();
  const failures = new Map<string, number>();

  function stepAfter(messages: Message[]): Step {
    const at = messages.findLastIndex(({ role, text }) => role === 'user' && stepsFor(text));
    const isReply = ({ role }: Message, index: number, all: Message[]) =>
      role === 'assistant' && all[index - 1]?.role !== role;
    const replies = messages.slice(at).filter(isReply).length;
    const { times, ...step } = (at >= 0 && stepsFor(messages[at].text)[replies]) || { say: 'All done.' };
    if (times === undefined) return step;
    const key = `${replies} ${JSON.stringify(step)}`;
    failures.set(key, (failures.get(key) ?? 0) + 1);
    return failures.get(key) > times ? { ...step, fail: undefined } : step;
  }

  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    const format = formatAt(request.url.replace(/^\/ollama/, ''));
    const isLocal = request.url.startsWith('/ollama/');
    if (isLocal && request.method === 'GET') return response.end(JSON.stringify(OLLAMA));
    if (!format || request.method !== 'POST') return response.writeHead(404).end();
    if (
      !isLocal &&
      !/\w \w/.test(request.headers.authorization ?? '') &&
      !request.headers['x-api-key'] &&
      !request.headers['x-goog-api-key']
    )
      return response.writeHead(401).end(JSON.stringify({ error: { message: 'No API key. Log in first.' } }));
    const body = JSON.parse(raw);
    const messages = format.messages(body);
    const prompts = messages.filter(({ role }) => role === 'user').map(({ text }) => text);
    const asksForSummary = [prompts.at(-1), messages[0]?.text].some((text) => COMPACTION.test(text ?? ''));
    const other = body.text?.format?.schema?.properties?.outcome ? 'review' : 'aside';
    const kind = asksForSummary ? 'compaction' : (format.isTurn?.(body) ?? body.tools?.length) ? 'turn' : other;
    if (kind === 'turn') requests.push({ raw, prompts, path: request.url });
    const step = kind === 'turn' ? stepAfter(messages) : { say: ANSWERS[kind] };
    if (step.hangs) return;
    const faults = format.faults(body);
    refused.push(...faults);
    const asker = `${request.url} ${request.headers['user-agent']}`;
    if (step.limitFor && !limits.has(step.limitFor))
      limits.set(step.limitFor, { asker, resetsAt: Math.ceil(Date.now() / 1000) + step.limitFor });
    const limit = limits.get(step.limitFor);
    if (limit?.asker === asker && limit.resetsAt * 1000 > Date.now()) {
      const { headers, error } = limitAt(request.url, limit.resetsAt);
      response.writeHead(429, { 'content-type': 'application/json', ...headers });
      return response.end(JSON.stringify({ type: 'error', error }));
    }
    if (step.fail === 429 && modelInPath(request.url)) {
      response.writeHead(429, { 'content-type': 'application/json' });
      return response.end(JSON.stringify({ error: googleQuota('Minute', 1) }));
    }
    if (step.fail || faults.length) {
      const type = step.fail === 529 ? 'overloaded_error' : 'invalid_request_error';
      const message = faults.join('; ') || (step.fail === 529 ? 'scripted failure: overloaded' : 'scripted failure');
      response.writeHead(step.fail ?? 400, { 'content-type': 'application/json' });
      return response.end(JSON.stringify({ type: 'error', error: { type, message } }));
    }
    const usage = { ...USAGE, ...(kind === 'aside' ? asides.usage : step.usage) };
    served.push({
      kind,
      model: body.model ?? modelInPath(request.url),
      usage,
      tokens: usage.input + usage.output + usage.cacheRead + usage.cacheWrite,
    });
    response.writeHead(200, { 'content-type': 'text/event-stream', ...quotaHeaders(request.url, step.quota) });
    const send = (data) =>
      response.write(`${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
    format.reply(replyTo(step, usage), send, body);
    response.end();
  });
  serveChatGptSocket(server);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    served,
    refused,
    asides,
    limits,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
