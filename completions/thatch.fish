# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_thatch_global_optspecs
    string join \n json session= h/help V/version
end

function __fish_thatch_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_thatch_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_thatch_using_subcommand
    set -l cmd (__fish_thatch_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c thatch -n "__fish_thatch_needs_command" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_needs_command" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_needs_command" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_needs_command" -s V -l version -d 'Print version'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "until" -d 'Wait here for a condition, and exit with its outcome'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "watch" -d 'Leave a watch with the broker, and collect its wake-up later'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "oc" -d 'Delegate work to OpenCode'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "inbox" -d 'Show the wake-ups that nobody has collected'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "session" -d 'Look after sessions, which own watches and are owed wake-ups'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "setup" -d 'Teach a coding agent to use thatch, and let thatch wake it'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "broker" -d 'Run the broker in the foreground, or manage the one in the background'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "completions" -d 'Print the completion script for a shell'
complete -c thatch -n "__fish_thatch_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -l timeout -d 'After this long, take a last look of up to 5s, and else exit 124' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -l poll -d 'Look at this interval [default: as the source and its state call for]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -f -a "ci" -d 'The CI verdict of a commit on GitHub'
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -f -a "pr" -d 'A pull request: its comments, reviews, pushes, CI and merge'
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -f -a "branch" -d 'A branch: its pushes, CI and workflow runs'
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -f -a "command" -d 'A command that is run again and again until it exits 0'
complete -c thatch -n "__fish_thatch_using_subcommand until; and not __fish_seen_subcommand_from ci pr branch command help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l timeout -d 'After this long, take a last look of up to 5s, and else exit 124' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l poll -d 'Look at this interval [default: as the source and its state call for]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l pr -d 'The head of this pull request, following pushes' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l commit -d 'This commit; with --pr, exit 5 if it is no longer the head' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l branch -d 'The head of this branch, following pushes' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l tag -d 'Only the workflow runs of this tag' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -s R -l repo -d 'The repository [default: $GH_REPO, or this checkout\'s]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l workflow -d 'Judge only this workflow, by its name or file; repeatable' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l expect -d 'Wait for a check of this name, however late it appears; repeatable' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l ignore-check -d 'Leave out checks that match, with * and ?; repeatable' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l settle -d 'How long green must hold [default: 3s, and until 30s after the first check began]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l appear -d 'Exit 5 if no check appears within this time [default: 2m]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l required -d 'Judge only required and expected checks, if there are any'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -l fail-fast -d 'Fail at the first red check, without waiting for the rest'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from ci" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -l timeout -d 'After this long, take a last look of up to 5s, and else exit 124' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -l poll -d 'Look at this interval [default: as the source and its state call for]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -s R -l repo -d 'The repository [default: $GH_REPO, or this checkout\'s]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -l state -d 'Report only whether it reaches this state [default for `until`: merged]' -r -f -a "merged\t''
approved\t''
ready\t'Approved, green, free of conflicts and no draft'"
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -l ignore-author -d 'Skip this account\'s comments and reviews; repeatable' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -l ignore-bots -d 'Skip the comments and reviews of bots'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from pr" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from branch" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from branch" -l timeout -d 'After this long, take a last look of up to 5s, and else exit 124' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from branch" -l poll -d 'Look at this interval [default: as the source and its state call for]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from branch" -s R -l repo -d 'The repository [default: $GH_REPO, or this checkout\'s]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from branch" -l workflow -d 'Report CI only of workflows with this in their name; repeatable' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from branch" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from branch" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l timeout -d 'After this long, take a last look of up to 5s, and else exit 124' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l poll -d 'Look at this interval [default: as the source and its state call for]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l cd -d 'Run it in this directory' -r -f -a "(__fish_complete_directories)"
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l exit-code -d 'An exit code that means success; repeatable [default: 0]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l fail-on -d 'An exit code that means failure, and ends the wait; repeatable' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l attempt-timeout -d 'Kill a run that takes longer, and count it as "not yet" [default: 30s]' -r
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -l ok-if-met -d 'Fire at once if the condition already holds, which `watch create` would refuse'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from command" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from help" -f -a "ci" -d 'The CI verdict of a commit on GitHub'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from help" -f -a "pr" -d 'A pull request: its comments, reviews, pushes, CI and merge'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from help" -f -a "branch" -d 'A branch: its pushes, CI and workflow runs'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from help" -f -a "command" -d 'A command that is run again and again until it exits 0'
complete -c thatch -n "__fish_thatch_using_subcommand until; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -f -a "create" -d 'Start watching something, and print the watch\'s id'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -f -a "list" -d 'List the watches that have not ended'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -f -a "show" -d 'Show one watch in full'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -f -a "cancel" -d 'End watches'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -f -a "wait" -d 'Block until the next wake-up, and exit with its outcome'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and not __fish_seen_subcommand_from create list show cancel wait help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -l note -d 'What to do when it fires; the wake-up repeats it' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -l ttl -d 'Expire after this long [default: 8h]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -l poll -d 'Look at this interval [default: as the source and its state call for]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -l events -d 'Report only these kinds of event, such as pr_comment,ci_verdict [default: all]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -l once -d 'End with the first event; of CI, only the verdict counts as one'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -f -a "ci" -d 'The CI verdict of a commit on GitHub'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -f -a "pr" -d 'A pull request: its comments, reviews, pushes, CI and merge'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -f -a "branch" -d 'A branch: its pushes, CI and workflow runs'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -f -a "command" -d 'A command that is run again and again until it exits 0'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from create" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from list" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from list" -l all -d 'Those of every session'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from show" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from cancel" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from cancel" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from cancel" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from wait" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from wait" -l timeout -d 'Give up after this long, with exit code 124; the watches go on' -r
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from wait" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from wait" -l all -d 'Wait for the end of each, or the first bad one'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from wait" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from help" -f -a "create" -d 'Start watching something, and print the watch\'s id'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from help" -f -a "list" -d 'List the watches that have not ended'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from help" -f -a "show" -d 'Show one watch in full'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from help" -f -a "cancel" -d 'End watches'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from help" -f -a "wait" -d 'Block until the next wake-up, and exit with its outcome'
complete -c thatch -n "__fish_thatch_using_subcommand watch; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "run" -d 'Run a brief in a new thread, wait, and print the whole answer'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "open" -d 'Open a thread, send it a brief, and print the thread\'s id'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "fanout" -d 'Give one brief to several models at once, and print the fan-out\'s id'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "send" -d 'Start another run on a thread'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "steer" -d 'Add to the run that is in flight'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "wait" -d 'Block until a run settles, print its report, and exit with its outcome'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "read" -d 'Show a thread\'s latest messages, newest first'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "reply" -d 'Answer a thread\'s permission request or form'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "attach" -d 'Watch a run that somebody else started'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "stop" -d 'Interrupt a run or a fan-out, and drop its watch'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "rewind" -d 'Take a thread, and its files, back to before its latest prompt'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "list" -d 'List the threads of this project'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "models" -d 'List the models and their variants'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "budget" -d 'Show the tokens that this session has delegated in the last 24 hours'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "clean" -d 'Delete the idle threads that thatch made here; a dry run without --force'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and not __fish_seen_subcommand_from run open fanout send steer wait read reply attach stop rewind list models budget clean help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l model -d 'PROVIDER/MODEL, or a MODEL that only one provider serves [default: OpenCode\'s]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l variant -d 'One of the model\'s variants, such as high' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l title -d 'The thread\'s title [default: the brief\'s first line]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l dir -d 'Where to work [default: here]' -r -f -a "(__fish_complete_directories)"
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l permissions -d 'OpenCode\'s rules, as in \'[{"action":"shell","resource":"*","effect":"ask"}]\'' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l note -d 'What to do with the result; the report repeats it' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from run" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l model -d 'PROVIDER/MODEL, or a MODEL that only one provider serves [default: OpenCode\'s]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l variant -d 'One of the model\'s variants, such as high' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l title -d 'The thread\'s title [default: the brief\'s first line]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l dir -d 'Where to work [default: here]' -r -f -a "(__fish_complete_directories)"
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l permissions -d 'OpenCode\'s rules, as in \'[{"action":"shell","resource":"*","effect":"ask"}]\'' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l note -d 'What to do with the result; the report repeats it' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -l pane -d 'Show the thread in a tmux pane until the run settles'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from open" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l model -d 'A member\'s model; repeatable' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l variant -d 'A variant that every member\'s model has' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l judge -d 'Ranks the answers, once all members have ended' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l dir -d 'Where to work [default: here]' -r -f -a "(__fish_complete_directories)"
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l permissions -d 'OpenCode\'s rules, as in \'[{"action":"shell","resource":"*","effect":"ask"}]\'' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l note -d 'What to do with the result; the report repeats it' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -l in-place -d 'Let the members share the directory, with no worktrees'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from fanout" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from send" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from send" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from send" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from steer" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from steer" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from steer" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from wait" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from wait" -l timeout -d 'Give up after this long, with exit code 124; the runs go on' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from wait" -l since -d 'Report what has settled since this time (Unix milliseconds or RFC 3339; 0 for all), even if it was collected before' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from wait" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from wait" -l all -d 'Wait for every one, not only the first'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from wait" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from read" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from read" -l limit -d 'How many messages' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from read" -l offset -d 'Start each message at this character, to read on where one was cut' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from read" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from read" -l full -d 'Also show reasoning and tool calls'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from read" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from reply" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from reply" -l answer -d 'A form\'s fields, by key' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from reply" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from reply" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from attach" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from attach" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from attach" -l pane -d 'Show the thread in a tmux pane until the run settles'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from attach" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from stop" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from stop" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from stop" -l detach -d 'Drop only the watch, and let the run go on'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from stop" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -l commit -d 'Make it final, staging it first if need be'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -l clear -d 'Undo a staged rewind'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -l branch -d 'Leave the thread as it is, and print the id of a copy without its latest prompt'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -l keep-files -d 'Rewind only the conversation'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -s y -l yes -d 'Do not ask first'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from rewind" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from list" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from list" -l all -d 'Every idle thread too, and not only the latest ten'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from models" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from models" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from models" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from budget" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from budget" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from budget" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from clean" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from clean" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from clean" -s f -l force -d 'Really delete them'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from clean" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "run" -d 'Run a brief in a new thread, wait, and print the whole answer'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "open" -d 'Open a thread, send it a brief, and print the thread\'s id'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "fanout" -d 'Give one brief to several models at once, and print the fan-out\'s id'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "send" -d 'Start another run on a thread'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "steer" -d 'Add to the run that is in flight'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "wait" -d 'Block until a run settles, print its report, and exit with its outcome'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "read" -d 'Show a thread\'s latest messages, newest first'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "reply" -d 'Answer a thread\'s permission request or form'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "attach" -d 'Watch a run that somebody else started'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "stop" -d 'Interrupt a run or a fan-out, and drop its watch'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "rewind" -d 'Take a thread, and its files, back to before its latest prompt'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "list" -d 'List the threads of this project'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "models" -d 'List the models and their variants'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "budget" -d 'Show the tokens that this session has delegated in the last 24 hours'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "clean" -d 'Delete the idle threads that thatch made here; a dry run without --force'
complete -c thatch -n "__fish_thatch_using_subcommand oc; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand inbox" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand inbox" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand inbox" -l count -d 'Print only the number of unread events'
complete -c thatch -n "__fish_thatch_using_subcommand inbox" -l take -d 'Also remove them from the inbox'
complete -c thatch -n "__fish_thatch_using_subcommand inbox" -l follow -d 'Take each wake-up as it comes, until interrupted'
complete -c thatch -n "__fish_thatch_using_subcommand inbox" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "list" -d 'List the sessions that have a watch, an unread event or a route'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "show" -d 'Show which session this is, and what it holds'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "resume" -d 'Re-arm the watches that have been dormant since a broker restart'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "end" -d 'Cancel all of this session\'s watches'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "route" -d 'Choose how wake-ups are pushed when nobody is waiting for them'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "state" -d 'Say what this session is doing; wake-ups are pushed only while it is idle'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "relay" -d 'Pass the next wake-up to a host\'s extension'
complete -c thatch -n "__fish_thatch_using_subcommand session; and not __fish_seen_subcommand_from list show resume end route state relay help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from list" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from show" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from resume" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from resume" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from resume" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from end" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from end" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from end" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -f -a "command" -d 'Run a command with the wake-up on its stdin; exit 0 acknowledges it'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -f -a "desktop" -d 'Show a desktop notification'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -f -a "none" -d 'Push nothing: wake-ups stay in the inbox'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -f -a "agent" -d 'Go back to waking the coding agent whose session this is'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from route" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from state" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from state" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from state" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from relay" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from relay" -l taken -d 'The wake-up that the host accepted since the last relay' -r
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from relay" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from relay" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "list" -d 'List the sessions that have a watch, an unread event or a route'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "show" -d 'Show which session this is, and what it holds'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "resume" -d 'Re-arm the watches that have been dormant since a broker restart'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "end" -d 'Cancel all of this session\'s watches'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "route" -d 'Choose how wake-ups are pushed when nobody is waiting for them'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "state" -d 'Say what this session is doing; wake-ups are pushed only while it is idle'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "relay" -d 'Pass the next wake-up to a host\'s extension'
complete -c thatch -n "__fish_thatch_using_subcommand session; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand setup" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand setup" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand setup" -l remove -d 'Take the files away again'
complete -c thatch -n "__fish_thatch_using_subcommand setup" -l dry-run -d 'Show what would be written, contents and all, and change nothing'
complete -c thatch -n "__fish_thatch_using_subcommand setup" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -l idle-exit -d 'Leave after this long with no client and no active watch' -r
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -l detach
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -f -a "start" -d 'Start a broker in the background, unless one is running'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -f -a "stop" -d 'Stop the broker; its watches are kept, and its waiters exit 3'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -f -a "status" -d 'Say whether a broker is running, without starting one'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -f -a "logs" -d 'Print the broker\'s log'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and not __fish_seen_subcommand_from start stop status logs help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from start" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from start" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from start" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from stop" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from stop" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from stop" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from status" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from status" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from logs" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from logs" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from logs" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from help" -f -a "start" -d 'Start a broker in the background, unless one is running'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from help" -f -a "stop" -d 'Stop the broker; its watches are kept, and its waiters exit 3'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from help" -f -a "status" -d 'Say whether a broker is running, without starting one'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from help" -f -a "logs" -d 'Print the broker\'s log'
complete -c thatch -n "__fish_thatch_using_subcommand broker; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c thatch -n "__fish_thatch_using_subcommand completions" -l session -d 'Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]' -r
complete -c thatch -n "__fish_thatch_using_subcommand completions" -l json -d 'Print one JSON value per line'
complete -c thatch -n "__fish_thatch_using_subcommand completions" -s h -l help -d 'Print help'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "until" -d 'Wait here for a condition, and exit with its outcome'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "watch" -d 'Leave a watch with the broker, and collect its wake-up later'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "oc" -d 'Delegate work to OpenCode'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "inbox" -d 'Show the wake-ups that nobody has collected'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "session" -d 'Look after sessions, which own watches and are owed wake-ups'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "setup" -d 'Teach a coding agent to use thatch, and let thatch wake it'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "broker" -d 'Run the broker in the foreground, or manage the one in the background'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c thatch -n "__fish_thatch_using_subcommand help; and not __fish_seen_subcommand_from until watch oc inbox session setup broker completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
