// Prints the entry of src/releases/table.ts that a release's kubeadm implies: node scripts/describe-release.ts KUBEADM
import { describeKubeadm } from './kubeadm-facts.ts';

const [kubeadm] = process.argv.slice(2);
if (!kubeadm) throw new Error("Give the path of the release's kubeadm.");
const { version, etcdTag, corednsTag, pauseTag, featureGates } = describeKubeadm(kubeadm);
const [, minor = '', patch = ''] = /^v(\d+\.\d+)\.(\d+)/.exec(version) ?? [];
const tags = { etcd: { [patch]: etcdTag }, coredns: { [patch]: corednsTag }, pause: { [patch]: pauseTag } };
console.log(JSON.stringify({ [minor]: { ...tags, featureGates } }, undefined, 2));
