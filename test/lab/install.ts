// Installs all that the tests need, once and with progress, before test files start to run side by side.
import { messageOf } from '../../core/user-error.ts';
import { installKafka, kafkaVersions } from './kafka-install.ts';
import { program } from './programs.ts';

try {
  for (const name of ['etcd', 'kube-apiserver', 'kubectl', 'helm', 'promtool', 'java'] as const) await program(name);
  for (const version of kafkaVersions) await installKafka(version);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
