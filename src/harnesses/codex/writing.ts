import type { TranscriptFormat } from '../../core/harness/transcript';
import type { AnsweredCall, Image, ModelMessage } from '../../domain/message';
import { numbered } from './history';
import { modelSettings, writesScripts } from './model-settings';

/** Writes another harness's conversation as a rollout, with calls as the model that goes on would make them. */

type CallAndOutput = [call: object, output: object];

function inputParts(words: string, images: readonly Image[]): object[] {
  return [
    ...(words ? [{ type: 'input_text', text: words }] : []),
    ...images.map(({ mediaType, data }) => ({ type: 'input_image', image_url: `data:${mediaType};base64,${data}` })),
  ];
}

function asScript({ id, tool, input, output, images, error }: AnsweredCall): CallAndOutput {
  const given = JSON.stringify('patch' in input ? input.patch : input);
  const script = `${tool === 'view_image' ? 'image' : 'text'}(await tools.${tool}(${given}));`;
  const told = error ? `Script failed\nOutput:\nScript error:\n${output}` : `Script completed\nOutput:\n${output}`;
  return [
    { type: 'custom_tool_call', call_id: id, name: 'exec', input: script },
    { type: 'custom_tool_call_output', call_id: id, output: inputParts(told, images) },
  ];
}

/** Not every such model has a tool for patches, but the shell of each takes them. */
function asFunction({ id, tool, input, output, images, error }: AnsweredCall): CallAndOutput {
  const [name, given] =
    'patch' in input ? ['exec_command', { cmd: `apply_patch <<'PATCH'\n${input.patch}\nPATCH` }] : [tool, input];
  // The format has no field for a failure.
  const told = error ? `The call failed.\n${output}` : output;
  return [
    { type: 'function_call', call_id: id, name, arguments: JSON.stringify(given) },
    { type: 'function_call_output', call_id: id, output: images.length ? inputParts(told, images) : told },
  ];
}

function itemsOf(message: ModelMessage, form: (call: AnsweredCall) => CallAndOutput): object[] {
  const { role, text: words } = message;
  if (role === 'user') return [{ type: 'message', role, content: inputParts(words, message.images) }];
  const calls = message.calls.map(form);
  return [
    ...(words ? [{ type: 'message', role, content: [{ type: 'output_text', text: words }] }] : []),
    ...calls.map(([call]) => call),
    ...calls.map(([, output]) => output),
  ];
}

export const write: TranscriptFormat['write'] = (messages, { cwd, timestamp }, { model, args } = {}) => {
  const settings = modelSettings(model, args);
  const form = writesScripts(settings) ? asScript : asFunction;
  const header = {
    id: crypto.randomUUID(),
    cwd,
    timestamp,
    // In a pane, Codex does not resume a session that names no provider.
    model_provider: settings.model_provider,
    history_mode: 'paginated',
    originator: 'mission-control',
    cli_version: '0',
  };
  const items = messages.flatMap((message) => itemsOf(message, form));
  return numbered([
    { timestamp, type: 'session_meta', payload: header },
    ...items.map((payload) => ({ timestamp, type: 'response_item', payload })),
  ]);
};
