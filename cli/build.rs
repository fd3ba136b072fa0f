//! Links the unwinder into the binary: loading it as a shared library slows every command.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
