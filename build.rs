//! Links the hook so that it starts quickly. It runs before every edit of an agent, and starting is most of its time.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if target.ends_with("-linux-gnu") && !is_static {
        // At a fixed address, the loader has no pointers to adjust in each run. With the unwinder inside, it has one
        // library less to load.
        for argument in [
            "-no-pie",
            "-Wl,--whole-archive",
            "-l:libgcc_eh.a",
            "-Wl,--no-whole-archive",
        ] {
            println!("cargo::rustc-link-arg-bin=git-wt-guard={argument}");
        }
    }
}
