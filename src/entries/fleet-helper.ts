import { helpToRead } from '../core/agent/fleet-helper';

helpToRead();
