import { helpToRead } from '../core/fleet/fleet-helper';

helpToRead();
