import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Driving, Seat } from '../../core/harness/driving';
import { readAs } from '../../core/harness/parsing';
import { duringScratch } from '../../data/os/files';
import { runCommand } from '../../data/os/run-command';
import { bundlePath } from '../../data/store/paths';
import { type Offer, OfferSchema } from '../../domain/offer';
import type { Prompt } from '../../domain/prompt';
import { type Problem, Refusal } from '../../domain/refusal';
import { lastLines, listSome } from '../../domain/text';
import { folders } from './folders';
import { blocksImages, chooseModel, pinsProvider } from './offer';
import { IMAGES_BLOCKED, MODEL_IS_FIXED, takesNoImages } from './problems';

const SURVEY_SECONDS = 60;
const SurveySchema = v.object({ pane: OfferSchema, headless: OfferSchema });

/** The arguments that say what pi loads. Any other could name a session, or be a prompt. */
function loadingArgs(args: readonly string[]): string[] {
  return args.flatMap((word, at) => {
    if (/^(-e|--extension|--skill|--prompt-template)$/.test(word)) return args.slice(at, at + 2);
    return /^(-n[esap]|-a|--offline|--approve|--no-(approve|extensions|skills|prompt-templates))$/.test(word)
      ? word
      : [];
  });
}

function survey({ cwd, args, headless, sandbox, state }: Seat): Promise<Offer> {
  return duringScratch(async (scratch) => {
    const file = join(scratch, 'offer.json');
    // A sandbox has none of the user's commands, and what its agent wrote must not run out here.
    const loading = sandbox ? ['--no-extensions', '--no-skills', '--no-prompt-templates'] : loadingArgs(args);
    const home = typeof state?.launch.home === 'string' && { [folders().variable]: state.launch.home || undefined };
    const { outcome, output } = await runCommand({
      argv: ['pi', '-e', bundlePath('pi-survey.js'), ...loading, '--no-session', '-p'],
      cwd: sandbox || !existsSync(cwd) ? scratch : cwd,
      env: { ...process.env, ...home, PI_AGENT_NAME: undefined, MISSION_CONTROL_SURVEY: file },
      tag: crypto.randomUUID(),
      timeoutSeconds: SURVEY_SECONDS,
    });
    const offers = readAs(SurveySchema, file);
    if (offers) return headless ? offers.headless : offers.pane;
    const said = [`pi did not list its commands and models. It ${outcome}.`, ...lastLines(output, 4)];
    throw new Refusal('no_offer', said.join('\n'), 'See that `pi` starts in that folder.');
  });
}

function refuseModel(name: string, { args, state }: Seat, { models }: Offer): Problem | undefined {
  const all = models.map(({ id }) => id);
  const current = chooseModel(all, state?.model ?? '')?.id ?? state?.model ?? '';
  const provider = pinsProvider(args) ? `${current.split('/')[0]}/` : '';
  const ids = all.filter((id) => id.startsWith(provider));
  if (chooseModel(ids, name)) return undefined;
  const alike = ids.filter((id) => id.toLowerCase().includes(name.toLowerCase()));
  const known = listSome(alike.length ? alike : ids);
  const hint = known ? `Name one in full: ${known}.` : 'Log in to a provider in pi.';
  const message = `${name} names no single model that pi can use${provider && ' at the provider that it was started with'}.`;
  return { code: 'no_such_model', message, hint };
}

function refuseImages(name: string, { models }: Offer): Problem | undefined {
  const { id } =
    chooseModel(
      models.map((model) => model.id),
      name,
    ) ?? {};
  return models.some((model) => model.id === id && model.isTextOnly) ? takesNoImages(name) : undefined;
}

/** What can be known before it is sent. The extension looks again as pi is given the prompt. */
async function refuse(
  { model: wanted, images }: Prompt,
  seat: Seat,
  offer: () => Promise<Offer>,
): Promise<Problem | undefined> {
  const { state, headless, cwd } = seat;
  // At its start pi takes a pattern too, and says itself if that matches nothing.
  const model = state && wanted;
  if (images && blocksImages(cwd)) return IMAGES_BLOCKED;
  if (model && !headless && state?.process && state.harness.hasFixedModel) return MODEL_IS_FIXED;
  const viewer = images && (model ?? state?.model ?? seat.model);
  if (!model && !viewer) return undefined;
  const offered = await offer();
  return (model && refuseModel(model, seat, offered)) || (viewer ? refuseImages(viewer, offered) : undefined);
}

export const PI_DRIVING: Driving = { modes: {}, survey, refuse };
