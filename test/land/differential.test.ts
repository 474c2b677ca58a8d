import { test } from 'vitest';
import { compareWithFreshClones, scenarios } from '../support/fresh-clone-model';
import { modelRounds } from '../support/rounds';

test.for(scenarios(modelRounds(8, 100), 1))(
  'each check sees what a fresh clone would: scenario %#',
  compareWithFreshClones,
);
