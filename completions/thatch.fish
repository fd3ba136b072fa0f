complete --keep-order --exclusive --command thatch --arguments "(THATCH_COMPLETE=fish thatch -- (commandline --current-process --tokenize --cut-at-cursor) (commandline --current-token))"
