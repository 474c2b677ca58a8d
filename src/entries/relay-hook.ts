import { relayInput } from '../core/runtime/sandbox/relay';

relayInput();
