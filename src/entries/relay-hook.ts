import { relayInput } from '../core/runtime/sandbox/relay';

void relayInput();
