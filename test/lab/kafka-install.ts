import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOrThrow } from './processes.ts';
import { cacheDirectory, program } from './programs.ts';

const releases = { '4.2': '4.2.2', '3.9': '3.9.1' };

export type KafkaVersion = keyof typeof releases;
export const kafkaVersions = Object.keys(releases) as KafkaVersion[];
export const clusterId = 'a2VkYS1rYWZrYS1sYWItMQ';

/** On a secured Kafka, `reader` may describe everything, and `limited` only topics and groups whose names start with `open`. */
export const kafkaUsers = {
  reader: { username: 'reader', password: 'reader-s3cret' },
  limited: { username: 'limited', password: 'limited-s3cret' },
};

function pom(release: string): string {
  // One logging backend for both versions: without any, start-up errors are silent.
  const otherBackend =
    '<exclusions><exclusion><groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId></exclusion></exclusions>';
  const dependency = (group: string, artifact: string, version: string): string =>
    `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>${otherBackend}</dependency>`;
  return `<project>
  <modelVersion>4.0.0</modelVersion><groupId>lab</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    ${dependency('org.apache.kafka', 'kafka_2.13', release)}
    ${dependency('org.apache.kafka', 'kafka-tools', release)}
    ${dependency('org.slf4j', 'slf4j-simple', '1.7.36')}
  </dependencies>
</project>`;
}

/** Arguments for `java` that favour a quick start and a small footprint. */
export function javaArguments(home: string, mainClass: string, heap = '256m'): string[] {
  const flags = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData', `-Xmx${heap}`];
  const logging = ['defaultLogLevel=warn', 'showDateTime=true'].map((setting) => `-Dorg.slf4j.simpleLogger.${setting}`);
  return [...flags, ...logging, '-cp', join(home, 'libs', '*'), mainClass];
}

/** Formatting once, here, saves every broker a JVM start. */
async function formatTemplate(home: string): Promise<void> {
  const file = join(home, 'format.properties');
  const settings = [
    'process.roles=broker,controller',
    'node.id=1',
    'listeners=PLAINTEXT://127.0.0.1:1,CONTROLLER://127.0.0.1:2',
    'controller.listener.names=CONTROLLER',
    'controller.quorum.voters=1@127.0.0.1:2',
    `log.dirs=${join(home, 'formatted')}`,
  ];
  writeFileSync(file, settings.join('\n'));
  const users = Object.values(kafkaUsers).flatMap(({ username, password }) =>
    [256, 512].flatMap((bits) => ['--add-scram', `SCRAM-SHA-${bits}=[name=${username},password=${password}]`]),
  );
  await runOrThrow(await program('java'), [
    ...javaArguments(home, 'kafka.tools.StorageTool'),
    'format',
    '-t',
    clusterId,
    '-c',
    file,
    ...users,
  ]);
}

/** Fetches Apache Kafka from Maven Central into the cache, once, and returns its folder. */
export async function installKafka(version: KafkaVersion = '4.2'): Promise<string> {
  const home = join(cacheDirectory, `kafka-${releases[version]}`);
  if (existsSync(home)) return home;
  process.stderr.write(`Installing Apache Kafka ${releases[version]} into ${home}\n`);
  mkdirSync(cacheDirectory, { recursive: true });
  const partial = mkdtempSync(`${home}.partial-`);
  try {
    writeFileSync(join(partial, 'pom.xml'), pom(releases[version]));
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';
    const args = ['--batch-mode', goal, '-DoutputDirectory=libs', '-DincludeScope=runtime', '-Dsilent=true'];
    await runOrThrow(await program('mvn'), args, { cwd: partial, showProgress: true });
    await formatTemplate(partial);
    // Another process may have finished first.
    if (!existsSync(home)) renameSync(partial, home);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return home;
}
