/** The scripts know no command: at each Tab they ask the binary, whose answer `../complete.ts` makes. */
import { Argument, type Command } from 'commander';
import { addExamples } from '../options.ts';

// COMP_WORDS is split at = and : too, so the words are read from the line.
const BASH = String.raw`_fairlead() {
  local line=@{COMP_LINE:0:COMP_POINT} words answer
  read -a words <<<"$line"
  [[ $line == *[^\\][[:space:]] ]] && words+=('')
  COMPREPLY=()
  while IFS=$'\t' read -r answer _; do
    case $answer in
      :0) compopt -o default ;;
      :16) compopt -o dirnames ;;
      :*) ;;
      *) COMPREPLY+=("$answer") ;;
    esac
  done < <("@{words[0]/#\~/$HOME}" __complete "@{words[@]:1}" 2>/dev/null)
}
complete -F _fairlead fairlead kubectl-fairlead
`;

const ZSH = String.raw`#compdef fairlead kubectl-fairlead
_fairlead() {
  local -a answers
  answers=("@{(@f)$(@{~words[1]} __complete "@{(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  compset -P 1 '--[^=]#='
  case $answers[-1] in
    :0) _files ;;
    :16) _files -/ ;;
    *)
      answers=("@{(@)@{(@)answers[1,-2]//:/\\:}/$'\t'/:}")
      _describe fairlead answers
      ;;
  esac
}
if [[ $funcstack[1] == _fairlead ]]; then _fairlead "$@"; else compdef _fairlead fairlead kubectl-fairlead; fi
`;

const FISH = String.raw`function __fairlead_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$typed"; or echo '')
    set -l value (string replace -r -- '^--[^=]+=' '' "$typed")
    set -l answers ($words[1] __complete $words[2..] "$typed" 2>/dev/null)
    switch "$answers[-1]"
        case :0
            set answers (__fish_complete_path "$value")
        case :16
            set answers (__fish_complete_directories "$value")
        case '*'
            set answers $answers[..-2]
    end
    string join \n -- $flag$answers
end
complete -c fairlead -c kubectl-fairlead -f -a '(__fairlead_complete)'
`;

const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };

export function define(command: Command): void {
  command
    .description('Prints a script that makes the shell complete commands, flags, their values and files.')
    .addArgument(new Argument('<shell>', 'the shell that will read it').choices(Object.keys(SCRIPTS)));
  addExamples(command, [
    'fairlead completion bash | sudo tee /etc/bash_completion.d/fairlead',
    'fairlead completion zsh >"${fpath[1]}/_fairlead"',
    'fairlead completion fish >~/.config/fish/completions/fairlead.fish',
  ]);
  // A raw template cannot hold a dollar sign before a brace, so the scripts have an at sign there.
  command.action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell].replaceAll('@{', '${')));
}
