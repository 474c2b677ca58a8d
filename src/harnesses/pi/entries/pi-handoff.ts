import { carryHandoff } from '../handoff';

export = carryHandoff;
