import { setFlagsFromString } from 'node:v8';

/** A young generation that may grow doubles the memory of a long operation, such as a backup, and saves it no time. */
export function keepYoungGenerationSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}

/** Making a node is mostly waiting. Optimizers and a roomy heap would only take memory and a core from the cluster. */
export function tuneForWaiting(): void {
  setFlagsFromString('--no-maglev --no-turbofan --optimize-for-size');
}
