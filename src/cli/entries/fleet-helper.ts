import { helpToRead } from '../../data/fleet-helper';

helpToRead();
