import * as v from 'valibot';
import { PORTS_EACH } from './config';
import { ProcessRefSchema } from './process';

export const DevServerSchema = v.object({
  version: v.literal(1),
  /** The job that runs it. */
  keeper: ProcessRefSchema,
  command: v.string(),
  /** `running` once one of the agent's ports answers. */
  state: v.picklist(['starting', 'running', 'failed']),
  address: v.string(),
  /** For one that has failed: how it ended, to follow the command in a sentence. */
  outcome: v.optional(v.string()),
});
export type DevServer = v.InferOutput<typeof DevServerSchema>;

export type DevView = Pick<DevServer, 'state' | 'address'>;

const LOCAL_ADDRESS =
  /\bhttps?:\/\/(?:(?:[\w-]+\.)*localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d{2,5}(?:\/[\w./~%?=&#-]*)?/g;

/** The addresses on this machine that a server has printed, as a browser can open them. */
export function addressesIn(output: string): string[] {
  return (output.match(LOCAL_ADDRESS) ?? []).map((address) =>
    address.replace(/0\.0\.0\.0|\[::\]/, 'localhost').replace(/[./]+$/, ''),
  );
}

export function portOf(address: string): number {
  return Number(/:(\d+)(\/|$)/.exec(address)?.[1]);
}

export function isOwnAddress(address: string, first: number): boolean {
  return portOf(address) >= first && portOf(address) < first + PORTS_EACH;
}

/** Of the ports that answer, the lowest that it has printed wins. Until one does, its address is shown as it printed it. */
export function sightingOf(printed: readonly string[], open: readonly number[], first: number): DevView {
  const ports = open.toSorted((a, b) => a - b);
  const [named] = ports.flatMap((port) => printed.filter((address) => portOf(address) === port));
  if (ports[0]) return { state: 'running', address: named ?? `http://localhost:${ports[0]}` };
  return { state: 'starting', address: printed.find((address) => isOwnAddress(address, first)) ?? printed[0] ?? '' };
}
