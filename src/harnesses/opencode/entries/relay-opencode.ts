import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { RELAY_VARIABLE } from '../../../core/runtime/sandbox/relay';
import { parseJson } from '../../../domain/events';
import { asLine } from '../child';
import { type PluginInput, recordingHooks } from '../plugin';
import type { Tell } from '../protocol';

/** Inside a sandbox this takes the place of our plugin, and reaches the recorder through the relay's socket. */

let sent = 0;

const tell: Tell = async (report) => {
  const socket = connect(process.env[RELAY_VARIABLE] ?? '');
  socket.write(`${asLine({ ...report, number: sent++ })}\n`);
  return parseJson(await text(socket)) ?? undefined;
};

export = { id: 'mission-control', server: (input: PluginInput) => recordingHooks(input, {}, tell) };
