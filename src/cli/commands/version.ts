import manifest from '../../../package.json' with { type: 'json' };
import { supportedMinors } from '../../releases/release.ts';
import { defineCommand } from '../command.ts';

export default defineCommand({
  flags: {
    output: {
      type: 'string',
      short: 'o',
      value: 'FORMAT',
      choices: ['short', 'json', 'yaml'],
      help: 'How to print it.',
    },
  },
  examples: ['keelson version', 'keelson version -o json'],
  async run({ flags, terminal }) {
    const { version } = manifest;
    const [major, minor] = version.split('.');
    // In Go's words, as kubeadm's.
    const platform = `${process.platform.replace('win32', 'windows')}/${process.arch.replace('x64', 'amd64')}`;
    const clientVersion = { major, minor, gitVersion: `v${version}`, platform };
    const result = { clientVersion, kubernetesVersions: supportedMinors };
    if (flags.output === 'short') terminal.print(clientVersion.gitVersion);
    else if (flags.output === 'json') terminal.printJson(result);
    else if (flags.output === 'yaml') terminal.print((await import('../../config/yaml-writer.ts')).toYaml(result));
    else terminal.print(`keelson v${version}, for Kubernetes ${supportedMinors[0]} to ${supportedMinors.at(-1)}`);
  },
});
