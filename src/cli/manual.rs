//! `--install-manual`: puts the man pages and completions where man and the shells look.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{command, completions, man};
use crate::error::{Context, Error, Result};
use crate::sys::files;
use crate::sys::paths::{self, quote, show};
use crate::ui::Ui;
use crate::{alternates, fresh, guard, prune};

/// The prefixes below which zsh looks for completions unasked.
const SYSTEM_PREFIXES: [&str; 3] = ["/usr", "/usr/local", "/opt/homebrew"];

pub fn install(prefix: Option<PathBuf>, ui: &Ui) -> Result<u8> {
    // man looks in `../share/man` of each folder on the PATH, but bash and fish only in the user's data folder.
    let (share, shell_share) = match prefix {
        Some(prefix) => {
            paths::absolute(&prefix).map(|prefix| (prefix.join("share"), prefix.join("share")))?
        }
        None => {
            let program = std::env::current_exe().cannot("find this program")?;
            let prefix = paths::parent(paths::parent(&program));
            let no_home = || {
                Error::new("HOME is not set").hint("name a prefix: `--install-manual /usr/local`")
            };
            let data = || paths::xdg("XDG_DATA_HOME", ".local/share").ok_or_else(no_home);
            (
                prefix.join("share"),
                if is_system(prefix) {
                    prefix.join("share")
                } else {
                    data()?
                },
            )
        }
    };
    let zsh = shell_share.join("zsh/site-functions");

    let mut written = Vec::new();
    let commands = [
        command::<fresh::Args>(),
        command::<guard::Args>(),
        command::<prune::Args>(),
        command::<alternates::Args>(),
    ];
    for command in commands {
        let name = command.get_name();
        for (path, content) in [
            (
                share.join(format!("man/man1/{name}.1")),
                man::page(&command).cannot("render a man page")?,
            ),
            (
                shell_share.join(format!("bash-completion/completions/{name}")),
                completions::bash(&command),
            ),
            (zsh.join(format!("_{name}")), completions::zsh(&command)),
            (
                shell_share.join(format!("fish/vendor_completions.d/{name}.fish")),
                completions::fish(&command),
            ),
            (
                shell_share.join(format!("fish/vendor_conf.d/{name}.fish")),
                completions::fish_hookup(&command),
            ),
        ] {
            if !ui.flags.dry_run {
                files::write_atomic(&path, content.as_bytes())?;
            }
            ui.say(format!(
                "{} {}",
                ui.tense("installed", "would install"),
                show(&path)
            ));
            written.push(paths::text(&path));
        }
    }
    if !is_system(paths::parent(&shell_share)) {
        ui.note(format!(
            "for zsh, put `fpath+=({})` before `compinit` in ~/.zshrc",
            quote(&zsh)
        ));
    }
    ui.json(|| json!({"ok": true, "files": written}));
    Ok(0)
}

fn is_system(prefix: &Path) -> bool {
    SYSTEM_PREFIXES
        .iter()
        .any(|system| prefix == Path::new(system))
}
