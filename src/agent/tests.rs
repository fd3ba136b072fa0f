use super::*;

const CLAUDE: [(&str, &str); 2] = [("CLAUDE_CODE_SESSION_ID", "c1"), ("CLAUDE_PID", "40")];

/// Each ancestor is a process id and a command line.
fn around(variables: &[(&str, &str)], ancestors: &[(u32, &str)]) -> Option<Agent> {
    let env = variables.iter().copied().chain([("HOME", "/home/u")]).collect();
    let ancestor = |&(pid, line): &(u32, &str)| {
        let command: Vec<_> = line.split(' ').map(str::to_owned).collect();
        Program { pid, name: command[0].clone(), command }
    };
    Agent::around(&env, || ancestors.iter().map(ancestor))
}

fn session(variables: &[(&str, &str)], ancestors: &[(u32, &str)]) -> String {
    around(variables, ancestors).unwrap().session.to_string()
}

#[test]
fn ancestry_alone_names_no_agent() {
    assert!(around(&[], &[(40, "claude"), (30, "codex")]).is_none());
}

#[test]
fn of_nested_agents_the_nearest_is_calling() {
    let both = [&CLAUDE[..], &[("PI_SESSION_ID", "p1")]].concat();
    assert_eq!(session(&both, &[(51, "bash"), (50, "pi"), (40, "claude")]), "pi:p1");
    assert_eq!(session(&both, &[(51, "pip"), (40, "2.1.358"), (30, "pi")]), "claude:c1");
}

#[test]
fn the_two_opencodes_are_told_apart() {
    let both = [("OPENCODE_SESSION_ID", "ses_2"), ("OPENCODE_PID", "7"), (PLUGIN_SESSION, "ses_1")];
    assert_eq!(session(&both, &[(7, "opencode"), (5, "opencode")]), "opencode:ses_1");
    assert_eq!(session(&both, &[(9, "opencode.exe"), (7, "opencode")]), "opencode:ses_2");
}

#[test]
fn a_subagent_of_codex_calls_for_its_main_thread() {
    let variables = [("CODEX_THREAD_ID", "child"), ("CODEX_SESSION_ID", "main")];
    assert_eq!(session(&variables, &[]), "codex:main");
}

#[test]
fn an_id_that_could_reach_another_file_names_nobody() {
    assert!(around(&[("CLAUDE_CODE_SESSION_ID", "../../x")], &[]).is_none());
}

#[test]
fn a_host_that_exits_after_one_turn_is_deaf() {
    let is_deaf =
        |line| matches!(around(&CLAUDE, &[(40, line)]).unwrap().route, Route::Unwakeable { .. });
    assert!(
        ["claude -p hi", "claude -cp hi", "claude --print --input-format text"].map(is_deaf)
            == [true; 3]
    );
    assert!(
        ["claude --permission-mode plan", "claude -p --input-format stream-json"].map(is_deaf)
            == [false; 2]
    );

    let route = |line| around(&[("CODEX_THREAD_ID", "t")], &[(9, line)]).unwrap().route;
    assert!(matches!(route("codex --yolo -m one exec hi"), Route::Unwakeable { .. }));
    assert!(matches!(route("codex --profile review"), Route::Codex { .. }));
}
