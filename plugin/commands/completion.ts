import { Argument, type Command } from 'commander';
import { print } from '../terminal.ts';

// Candidates come as in kubectl's protocol: one a line, with a description after a tab, and last a directive. :0 leaves it to file names.
const scripts = {
  kubectl: `#!/bin/sh
exec kubectl keda-kafka __complete "$@"
`,
  bash: `_keda_kafka() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) compopt -o default 2>/dev/null ;;
      :*) ;;
      *) COMPREPLY+=("\${line%%$'\\t'*}") ;;
    esac
  done < <(kubectl-keda_kafka __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _keda_kafka kubectl-keda_kafka
`,
  zsh: `_keda_kafka() {
  local -a lines=("\${(@f)$(kubectl-keda_kafka __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ $lines[-1] == :0 ]]; then _files; else compadd -- \${\${lines:#:*}%%$'\\t'*}; fi
}
compdef _keda_kafka kubectl-keda_kafka
`,
  fish: `complete -c kubectl-keda_kafka -a '(kubectl-keda_kafka __complete (commandline -opc)[2..] (commandline -ct) | string match -v ":*")'
`,
};

const examples = `
kubectl's own completion covers \`kubectl keda-kafka\` once kubectl_complete-keda_kafka is on the PATH. npm installs that file;
otherwise write it. The shells' scripts are for calling kubectl-keda_kafka directly.

Examples:
  kubectl keda-kafka completion kubectl > ~/bin/kubectl_complete-keda_kafka && chmod +x ~/bin/kubectl_complete-keda_kafka
  source <(kubectl keda-kafka completion bash)`;

export function define(command: Command): void {
  command
    .description('Print a script for shell completion')
    .addArgument(new Argument('<shell>', 'kubectl, for its own completion in any shell, or a shell').choices(Object.keys(scripts)))
    .addHelpText('after', examples)
    .action(async (shell: keyof typeof scripts) => {
      await print(scripts[shell]);
    });
}
