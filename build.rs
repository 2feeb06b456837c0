//! Tells the linker what a build with glibc needs.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if !env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        return;
    }
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_static {
        // `src/sys/platform/static_glibc.rs` stands in for these.
        for function in ["getpwnam", "getpwuid_r", "_dl_get_origin"] {
            println!("cargo::rustc-link-arg=-Wl,--wrap={function}");
        }
    } else {
        // The hook runs before every edit of an agent, and starting is most of its time. At a fixed address, the loader
        // has no pointers to adjust in each run. With the unwinder inside, it has one library less to load.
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
