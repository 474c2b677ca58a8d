import { carryHandoff } from '../harnesses/pi/handoff';

export = carryHandoff;
