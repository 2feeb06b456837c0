//! The agents' npm packages, installed once into the build folder.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Once;

use crate::lab::Outcome;

const PACKAGES: [&str; 5] = [
    "@anthropic-ai/claude-code",
    "@openai/codex",
    "@google/gemini-cli",
    "@github/copilot",
    "opencode-ai",
];

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("agents")
}

pub fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // An interrupted install leaves `node_modules` behind, so that is no proof.
        let done = folder().join(format!("installed-{}", PACKAGES.len()));
        if !done.exists() {
            std::fs::create_dir_all(folder()).unwrap();
            let mut npm = Command::new("npm");
            npm.args([
                "install",
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                "--prefix",
            ])
            .arg(folder());
            Outcome::of(
                "npm install",
                npm.args(PACKAGES).output().expect("npm is needed"),
            )
            .exits(0);
            std::fs::write(done, "").unwrap();
        }
        for package in PACKAGES {
            let manifest = std::fs::read(
                folder()
                    .join("node_modules")
                    .join(package)
                    .join("package.json"),
            )
            .unwrap();
            let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
            // Past the harness's capture, since a pass means little without the versions.
            let _ = writeln!(
                std::io::stderr(),
                "{package} {}",
                manifest["version"].as_str().unwrap()
            );
        }
    });
}

pub fn program(name: &str) -> String {
    let arch = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "x64"
    };
    let path = match name {
        // Their launchers are put in place by an install script, and we run none.
        "claude" => format!("@anthropic-ai/claude-code-linux-{arch}/claude"),
        "opencode" => format!("opencode-linux-{arch}/bin/opencode"),
        "copilot" => format!("@github/copilot-linux-{arch}/copilot"),
        _ => format!(".bin/{name}"),
    };
    folder()
        .join("node_modules")
        .join(path)
        .display()
        .to_string()
}
