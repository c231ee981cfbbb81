import type { Flags } from '../../command.ts';
import { dryRunFlag } from '../../flags.ts';

/** Every token command takes these, before or after its own name. */
export const tokenFlags = {
  kubeconfig: {
    type: 'string',
    value: 'FILE',
    help: 'Reach the cluster with this. Default: the first that exists of $KUBECONFIG (if unset, ~/.kube/config) and /etc/kubernetes/admin.conf.',
  },
  ...dryRunFlag,
} as const satisfies Flags;
