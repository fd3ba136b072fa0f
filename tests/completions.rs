//! The scripts in `completions/` are what the binary generates.

use std::path::Path;

use crate::harness::{Printed, World};

#[test]
fn the_committed_completions_are_current() {
    let world = World::new();
    for (shell, file) in [("bash", "thatch.bash"), ("zsh", "_thatch"), ("fish", "thatch.fish")] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../completions").join(file);
        let generated = world.run(&["completions", shell]).success().out();
        let is_current = std::fs::read_to_string(path).unwrap() == generated;
        assert!(is_current, "run: cargo run -- completions {shell} > completions/{file}");
    }
}

#[test]
fn bash_completes_a_nested_flag() {
    let script = "source <(thatch completions bash)
        COMP_WORDS=(thatch watch create command --fail); COMP_CWORD=4
        _thatch thatch --fail command; echo \"${COMPREPLY[@]}\"";
    World::new().shell(script).success().stdout("--fail-on\n");
}
