import * as v from 'valibot';
import { type Offer, OfferSchema } from '../../domain/offer';
import { readIfKnown, writeDocument } from '../os/documents';
import type { AgentPaths } from './paths';

const SavedOfferSchema = v.object({ version: v.literal(1), offer: OfferSchema });

/** What the agent's harness offered when it last ran in a pane. */
export function readOffer(agent: AgentPaths): Offer | undefined {
  return readIfKnown(agent.file('offer.json'), SavedOfferSchema)?.offer;
}

export function saveOffer(agent: AgentPaths, offer: Offer): void {
  const document = { version: 1, offer };
  writeDocument(agent.file('offer.json'), document);
}
