complete --keep-order --exclusive --command thatch --arguments "(THATCH_COMPLETE=fish thatch -- (commandline --current-process --tokenize --cut-at-cursor) (commandline --current-token))"
complete --command thatch --condition '__fish_seen_subcommand_from file job command --dir' --force-files
