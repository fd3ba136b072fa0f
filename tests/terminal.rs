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
fn a_table_fits_the_terminal_and_no_color_is_honoured() {
    let world = World::new().with("NO_COLOR", "1");
    world.watch(&[
        "--note",
        "\u{1b}[31m a note that is far too long for this window",
        "--",
        "false",
    ]);
    let (_, shown) = Terminal::run(&world, &["watch", "list"]).finish();
    assert_eq!(
        shown.lines().map(|line| line.chars().count()).max(),
        Some(Terminal::COLUMNS.into())
    );
    assert!(!shown.contains('\u{1b}'), "{shown:?}");
}

#[test]
fn until_ci_draws_what_is_running_and_clears_it_for_the_verdict() {
    let github = crate::harness::github::Fake::start("token");
    let world = World::new().on_github(&github.url, "token").with("NO_COLOR", "1");
    let terminal = Terminal::run(&world, &["until", "ci", "--pr", "acme/app#7"]);
    terminal.await_text("acme/app#7\r\n  abc1234: 1 running\r\n  • \"build\"");
    github.set_status("FAILURE");
    let (exit, shown) = terminal.finish();
    let erased = ["\r\u{1b}[2K"; 3].join("\u{1b}[A");
    assert!(exit == 1 && shown.contains(&format!("{erased}abc1234")), "{shown:?}");
}
