# Completion for oshrun.
# shellcheck shell=bash

_oshrun() {
  local word=$2 previous=$3 choices
  case $previous in
  --bind-to) choices='core numa none' ;;
  --launcher) choices='mpirun prterun srun' ;;
  -x) choices=$(compgen -e) ;;
  *) [[ $word != -* ]] || choices=$("$1" --help | grep -oE -- '(^ +|, )--?[[:alpha:]-]+' | tr -d ' ,') ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _oshrun oshrun
