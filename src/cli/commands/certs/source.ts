import type { Operation } from '../../../findings/progress.ts';
import type { Host } from '../../../hosts/host.ts';
import type { SettingsSource } from '../../../workflows/certs/settings.ts';
import type { Flags, FlagValues } from '../../command.ts';
import { configFileFlags, documentsOfConfig } from '../../config-file.ts';

export const sourceFlags = {
  'cert-dir': {
    type: 'string',
    value: 'DIR',
    help: "Where the certificates are. Default: the cluster's certificatesDir.",
  },
  kubeconfig: {
    type: 'string',
    value: 'FILE',
    help: "Read the cluster's settings with this. Default: /etc/kubernetes/admin.conf.",
  },
  ...configFileFlags,
} as const satisfies Flags;

export async function settingsSourceOf(
  { dialect }: Host,
  flags: FlagValues<typeof sourceFlags>,
  operation: Operation,
): Promise<SettingsSource> {
  const documents = await documentsOfConfig(flags.config, 'init', operation);
  return {
    cluster: documents?.cluster,
    kubeconfig: flags.kubeconfig ? dialect.path(flags.kubeconfig) : undefined,
    certificatesDir: flags['cert-dir'] ? dialect.path(flags['cert-dir']) : undefined,
  };
}
