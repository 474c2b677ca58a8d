import { writeFileSync } from 'node:fs';
import { listen, type Pi } from '../api';
import { offerOf } from '../offer';

/** Writes what this pi offers, in a pane and headless. It is given no prompt, so it ends as soon as it has loaded all. */
function surveyPi(pi: Pi): void {
  listen(pi, 'session_shutdown', (_, context) => {
    const offers = { pane: offerOf(pi, context, false), headless: offerOf(pi, context, true) };
    writeFileSync(process.env.MISSION_CONTROL_SURVEY ?? '', JSON.stringify(offers));
  });
}

export = surveyPi;
