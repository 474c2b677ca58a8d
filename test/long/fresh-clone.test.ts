import { test } from 'vitest';
import { compareWithFreshClones, scenarios } from '../support/fresh-clone-model';
import { rounds } from '../support/rounds';

test.for(scenarios(rounds(100), 2))('each check sees what a fresh clone would: scenario %#', compareWithFreshClones);
