# shellcheck shell=bash source=/dev/null
[[ -f ~/.bashrc ]] && source ~/.bashrc
export PATH=$PATH:/usr/local/sbin:/usr/sbin:$HOME/.local/bin:$HOME/bin
