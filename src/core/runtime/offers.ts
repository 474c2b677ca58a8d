import { readOffer } from '../../data/store/offer';
import type { AgentPaths } from '../../data/store/paths';
import type { Offer } from '../../domain/offer';
import { readState } from '../fleet/state';
import type { Seat } from '../harness/driving';
import type { Harness, Harnesses } from '../harness/harness';
import { launchableHarness, requireInstalled } from '../harness/lookup';
import { specOf } from '../record/recording';

export function seatOf(agent: AgentPaths): Seat {
  const state = readState(agent);
  return { ...specOf(agent), state, headless: state.launch.oneShot };
}

/** What a harness offers an agent that runs so. It may start the harness's program to ask. */
export async function offerAt(harness: Harness, seat: Seat): Promise<Offer> {
  if (!harness.driving) return { commands: [], models: [] };
  requireInstalled(harness);
  return harness.driving.survey(seat);
}

/** What an agent's own pane has told us, or else what its harness says when asked. */
export async function offerOf(agent: AgentPaths, harnesses: Harnesses): Promise<Offer> {
  const seat = seatOf(agent);
  const told = seat.headless ? undefined : readOffer(agent);
  return told ?? offerAt(launchableHarness(harnesses, agent.name, specOf(agent)), seat);
}
