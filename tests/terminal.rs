//! What a person at a terminal sees, and a pipe does not.

use predicates::Predicate;

use crate::harness::{Terminal, World, eventually, matches};

#[test]
fn a_wait_shows_a_spinner_with_the_time_and_then_its_outcome_in_colour() {
    let world = World::new();
    let terminal = Terminal::run(&world, &["until", "command", "--", "test -f x"]);
    eventually("its clock runs", || matches(r"00:00:(0[1-9]|[1-5]\d)").eval(&terminal.text()));
    world.touch("x");
    let (_, shown) = terminal.finish();
    assert!(shown.contains("\u{1b}[32m\u{1b}[1msucceeded"), "{shown:?}");
}

#[test]
fn a_narrow_table_keeps_the_target_and_status_and_no_color_is_honoured() {
    let world = World::new().with("NO_COLOR", "1");
    let id = world.create(&["./dist/app.js", "--note", "\u{1b}[31m a note"]);
    let list = || Terminal::run(&world, &["watch", "list"]).finish().1;
    let row = format!(
        r#"^ID +AGE +TARGET +STATUS\r\n{}  \d+s +file: "./dist/app.js"  not there yet\r\n$"#,
        &id[6..10]
    );
    assert!(matches(&row).eval(&list()), "{}", list());

    world.watch(&["--", "false a command that is far too long for this window"]);
    let widest = list().lines().map(|line| line.chars().count()).max();
    assert_eq!(widest, Some(Terminal::COLUMNS.into()));
}

#[test]
fn a_wake_up_leads_with_the_worst_outcome_and_has_nothing_for_agents() {
    let world = World::new().with("NO_COLOR", "1");
    world.touch("a");
    let ids = [world.create(&["./a"]), world.create(&["job", "--note", "fix it", "exit 3"])];
    let (exit, shown) =
        Terminal::run(&world, &["watch", "wait", "--all", &ids[0], &ids[1]]).finish();
    let expected = format!(
        "failed: \"exit 3\" exited 3 after \\w+\r\n  output: thatch watch logs {}\r\n  note: fix it\r\n\
         succeeded: \"./a\" exists\r\n$",
        ids[1]
    );
    assert!(exit == 1 && matches(&expected).eval(&shown), "{shown:?}");
}

#[test]
fn until_ci_draws_what_is_running_and_clears_it_for_the_verdict() {
    let github = crate::harness::github::Fake::start("token");
    let world = World::new().on_github(&github.url, "token").with("NO_COLOR", "1");
    let terminal = Terminal::run(&world, &["until", "ci", "--pr", "acme/app#7"]);
    terminal.await_text("acme/app#7\r\n  abc1234: 1 running\r\n  • running         \"build\"");
    github.set_status("FAILURE");
    let (exit, shown) = terminal.finish();
    let erased = ["\r\u{1b}[2K"; 3].join("\u{1b}[A");
    assert!(exit == 1 && shown.contains(&format!("{erased}abc1234")), "{shown:?}");
}
