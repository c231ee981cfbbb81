import { loadConfig, type LoadedConfig } from '../../../check/load.ts';
import { requireControlPlaneOs } from '../../../config/node-spec.ts';
import { toYaml } from '../../../config/yaml-writer.ts';
import type { Host } from '../../../hosts/host.ts';
import { nodeHost } from '../../../hosts/node-host.ts';
import type { Addon } from '../../../workflows/init/addons.ts';
import { init, renderAddon } from '../../../workflows/init/init.ts';
import type { InitRequest } from '../../../workflows/init/run.ts';
import { judge } from '../../../workflows/judge.ts';
import { kubernetesVersionFor } from '../../../workflows/node/version.ts';
import { warn } from '../../../workflows/warn.ts';
import type { FlagValues, Invocation } from '../../command.ts';
import { printResult } from '../../output/text-or-json.ts';
import { usageError } from '../../parse.ts';
import { withProgress } from '../../progress.ts';
import { readSource } from '../../read-source.ts';
import type { AnyInitFlags } from './flags.ts';
import { initSummary, withSecretsWithheld } from './init-summary.ts';
import { alsoIgnoring, initOverrides } from './overrides.ts';
import { tuneForWaiting } from '../../v8-flags.ts';

/** A file that names no release is checked against the one that this node will run. */
async function load(host: Host, flags: FlagValues<AnyInitFlags>): Promise<LoadedConfig> {
  const source = flags.config ? await readSource(flags.config) : undefined;
  const options = { reader: 'init', overrides: initOverrides(flags) } as const;
  const loaded = loadConfig(source, options);
  const named = loaded.documents.cluster?.kubernetesVersion;
  if (!source && !flags['feature-gates']) return loaded;
  const kubernetesVersion = await kubernetesVersionFor(host, named);
  return kubernetesVersion === named ? loaded : loadConfig(source, { ...options, kubernetesVersion });
}

export async function runInit(invocation: Invocation<AnyInitFlags>, only: string | undefined): Promise<void> {
  const { flags, terminal } = invocation;
  if (only === 'upload-certs' && !flags['upload-certs']) {
    throw usageError(
      'This phase puts the CA keys in the cluster, and only does so when told to.',
      'Add --upload-certs.',
    );
  }
  const host = nodeHost(invocation.rootfs);
  requireControlPlaneOs(host.dialect);
  const { documents, findings, locate } = await load(host, flags);
  const request: InitRequest = {
    documents: { ...documents, init: alsoIgnoring(documents.init, flags['ignore-preflight-errors']) },
    locate,
    only,
    uploadCerts: flags['upload-certs'],
    kubeconfig: flags.kubeconfig,
    kubeconfigDir: flags['kubeconfig-dir'],
    overStoredConfig: !flags.config,
  };
  if (flags['print-manifest']) {
    const addon = only?.replace('addon/', '') as Addon;
    const objects = await withProgress(invocation, (operation) => renderAddon(host, request, addon, operation));
    return terminal.print(objects.map((object) => `---\n${toYaml(object)}`).join(''));
  }
  tuneForWaiting();
  const result = await withProgress(invocation, (operation) => {
    judge(findings, operation);
    if (flags['certificate-key'] && !flags['upload-certs'] && only === undefined)
      warn(operation, 'usage', '--certificate-key has no effect without --upload-certs.', 'Add that, or leave it out.');
    return init(host, request, operation);
  });
  const shown = withSecretsWithheld(result, {
    token: flags['skip-token-print'],
    certificateKey: flags['skip-certificate-key-print'],
  });
  printResult(invocation, shown, [initSummary(shown, only)].filter(Boolean));
}
