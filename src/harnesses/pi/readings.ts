import { isDeepStrictEqual } from 'node:util';
import { quotasIn } from '../../core/harness/quota-headers';
import { noteContext, noteQuotas, noteSettings } from '../../core/record/readings';
import { orLog } from '../../data/os/debug-log';
import { saveOffer } from '../../data/store/offer';
import { totalTokens } from '../../domain/events';
import type { Offer } from '../../domain/offer';
import type { QuotaReading } from '../../domain/quota';
import { listen, type Pi, type PiContext } from './api';
import { type Link, placeOf, record } from './link';
import { isDrivable, nameOf, offerOf, pinsProvider } from './offer';
import { onStreamNews, quotasInStream } from './stream';

const OFFER_MS = 2000;

/** Records pi's model, how full its context is, and the quota that its provider tells of. */
export function followReadings(pi: Pi, link: Link): void {
  // Kept apart from the context, which throws once the old line has begun to shut down.
  let size: number | undefined;

  function noteSession(context: PiContext, isChoice: boolean): void {
    const model = context.model && nameOf(context.model);
    const { tokens, contextWindow } = context.getContextUsage() ?? {};
    record(link, (recording) => {
      const { spec, state } = recording;
      // A session keeps its model, but the `--model` of the next launch would go before that.
      const isOutdated = isChoice && spec.model && model !== state.model && !pinsProvider(spec.args);
      if (isOutdated) recording.changeSpec({ model });
      noteSettings(recording, { model });
      // Before the first reply, pi only guesses.
      noteContext(
        recording,
        tokens && contextWindow && placeOf(context)?.mark ? { used: tokens, size: contextWindow } : null,
      );
    });
  }
  for (const name of ['session_start', 'session_compact', 'session_tree'])
    listen(pi, name, (_, context) => noteSession(context, false));
  listen(pi, 'model_select', (_, context) => noteSession(context, true));

  listen(pi, 'context', (_, context) => {
    size = context.getContextUsage()?.contextWindow;
  });

  listen(pi, 'turn_end', ({ message }) => {
    const context = { used: totalTokens(message?.usage), size: size ?? 0 };
    if (context.used && context.size) record(link, (recording) => noteContext(recording, context));
  });

  function noteProviders(readings: QuotaReading[], { model }: PiContext): void {
    const quotas = readings.map((quota) => ({ ...quota, provider: model?.provider }));
    if (quotas.length) record(link, (recording) => noteQuotas(recording, quotas));
  }
  listen(pi, 'after_provider_response', ({ headers }, context) => noteProviders(quotasIn(headers), context));
  onStreamNews(pi, (data, context) => noteProviders(quotasInStream(data), context));
}

/** Keeps what a pi in a pane offers up to date. No event tells of a log-in, or that all skills are loaded. */
export function publishOffer(pi: Pi, link: Link): void {
  let timer: NodeJS.Timeout | undefined;
  listen(pi, 'session_start', (_, context) => {
    const { agent } = link;
    if (!agent || !context.hasUI) return;
    record(link, (recording) => recording.note({ event: 'memory_kept', memory: { hasFixedModel: !isDrivable(pi) } }));
    let saved: Offer | undefined;
    const publish = (): void =>
      orLog("saving pi's commands and models", () => {
        const offer = offerOf(pi, context, false);
        if (!isDeepStrictEqual(offer, saved)) saveOffer(agent, offer);
        saved = offer;
      });
    clearInterval(timer);
    timer = setInterval(publish, OFFER_MS).unref();
    publish();
  });
  listen(pi, 'session_shutdown', () => clearInterval(timer));
}
