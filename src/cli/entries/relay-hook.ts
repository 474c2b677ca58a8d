import { relayInput } from '../../harnesses/sandbox/relay';

relayInput();
