# complete.zsh DIR LINE: print what Tab makes of LINE, in a zsh that has the completions in DIR.
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -uD; batchproof() { print -r GOT \$@ END }; print RE''ADY"
zpty -r shell output '*READY*'
zpty -w shell "$2"$'\t'
zpty -r shell output '*GOT*END*'
zpty -d shell
print -r -- "${output##*GOT}"
