import { test } from 'vitest';
import { compareWithFreshClones, scenarios } from '../support/fresh-clone-model';

test.for(scenarios(8, 1))('each check sees what a fresh clone would: scenario %#', compareWithFreshClones);
