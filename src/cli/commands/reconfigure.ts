import { loadConfig } from '../../check/load.ts';
import { readConfigFile } from '../../config/read.ts';
import { nodeHost } from '../../hosts/node-host.ts';
import { judge } from '../../workflows/judge.ts';
import { reconfigureRequest, runningVersionOf } from '../../workflows/reconfigure/reconfigure.ts';
import type { Rollout } from '../../workflows/rollout/request.ts';
import { defineCommand, type Flags } from '../command.ts';
import { printResult } from '../output/text-or-json.ts';
import { withProgress } from '../progress.ts';
import { readSource } from '../read-source.ts';
import { rolloutFlags, showRollout } from '../rolling-out.ts';

const flags = {
  config: { type: 'string', value: 'FILE', help: "The new settings. Without it, the node follows the cluster's." },
  yes: { type: 'boolean', short: 'y', help: 'Do not ask first. Only a terminal is asked.' },
  ...rolloutFlags,
} as const satisfies Flags;

function summary({ node, changes, restarts, dryRun }: Rollout & { dryRun: boolean }, isStored: boolean): string[] {
  if (changes.length === 0) return [`${node} already has these settings.`];
  if (dryRun) return [];
  return [
    `${node} is reconfigured. Restarted: ${restarts.join(', ') || 'nothing'}.`,
    ...(isStored ? ['Run "keelson reconfigure" on each other node, control planes first and one at a time.'] : []),
  ];
}

export default defineCommand({
  description:
    'It shows the difference, applies it, and rolls back if a component does not come back. Each document in the file replaces the one that the cluster stores; the others stay.',
  flags,
  examples: [
    'keelson reconfigure --config kubeadm.yaml --dry-run',
    'keelson reconfigure --config kubeadm.yaml',
    'keelson reconfigure',
  ],
  async run(invocation) {
    const { config, patches, yes } = invocation.flags;
    const host = nodeHost(invocation.rootfs);
    const source = config ? await readSource(config) : undefined;
    const isJoin = source && readConfigFile(source).documents.some(({ type }) => type.name === 'join');
    const kubernetesVersion = source && (await runningVersionOf(host));
    const loaded = loadConfig(source, { reader: isJoin ? 'join' : 'init', kubernetesVersion });
    await withProgress(invocation, (operation) => Promise.resolve(judge(loaded.findings, operation)));
    const request = await reconfigureRequest(host, loaded, patches);
    const question = process.stdin.isTTY && !yes ? (): string => 'Apply these changes?' : undefined;
    const result = await showRollout(invocation, host, request, { showsChanges: true, question });
    printResult(invocation, result, summary(result, request.storesConfig ?? false));
  },
});
