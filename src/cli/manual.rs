//! `--install-manual`: puts the man pages and completions where man and the shells look.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::definition::command;
use super::{completions, man};
use crate::commands::context::Context;
use crate::commands::verb::{Planned, Report, Verb};
use crate::commands::{alternates, fresh, guard, prune, upkeep};
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::{files, paths, writable, write};
use crate::text::{ReportPath, Tense, quote};
use crate::ui::Ui;

/// The prefixes below which zsh looks for completions unasked.
const SYSTEM_PREFIXES: [&str; 3] = ["/usr", "/usr/local", "/opt/homebrew"];

pub struct InstallManual {
    pub prefix: Option<PathBuf>,
}

pub struct Manual {
    files: Vec<(PathBuf, String)>,
    /// The folder of zsh's completions, if the user has to tell zsh about it.
    unknown_to_zsh: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct ManualReport {
    files: Vec<ReportPath>,
    #[serde(skip)]
    unknown_to_zsh: Option<PathBuf>,
    #[serde(skip)]
    tense: Tense,
}

/// man looks in `../share/man` of each folder on the PATH, but bash and fish only in the user's data folder.
struct ShareFolders {
    for_man: PathBuf,
    for_shells: PathBuf,
}

impl Verb for InstallManual {
    type Plan = Manual;
    type Report = ManualReport;

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        Manual::in_folders(self.share_folders(context)?).map(Planned::Go)
    }

    fn preview(&mut self, manual: Manual, _context: &Context) -> Result<ManualReport> {
        Ok(ManualReport::of(manual, Tense::Would))
    }

    fn apply(&mut self, manual: Manual, _context: &Context) -> Result<ManualReport> {
        for (path, content) in &manual.files {
            write::replace(path, content.as_bytes())?;
        }
        Ok(ManualReport::of(manual, Tense::Did))
    }
}

impl Manual {
    fn in_folders(folders: ShareFolders) -> Result<Self> {
        let ShareFolders {
            for_man,
            for_shells,
        } = folders;
        let for_zsh = for_shells.join("zsh/site-functions");
        let mut files = Vec::new();
        for command in [
            command::<fresh::Args>(),
            command::<guard::Args>(),
            command::<prune::Args>(),
            command::<alternates::Args>(),
            command::<upkeep::Args>(),
        ] {
            let name = command.get_name();
            files.extend([
                (
                    for_man.join(format!("man/man1/{name}.1")),
                    man::page(&command).cannot("render a man page")?,
                ),
                (
                    for_shells.join(format!("bash-completion/completions/{name}")),
                    completions::bash(&command),
                ),
                (for_zsh.join(format!("_{name}")), completions::zsh(&command)),
                (
                    for_shells.join(format!("fish/vendor_completions.d/{name}.fish")),
                    completions::fish(&command),
                ),
                (
                    for_shells.join(format!("fish/vendor_conf.d/{name}.fish")),
                    completions::fish_hookup(&command),
                ),
            ]);
        }
        let unknown_to_zsh = if is_system(paths::parent(&for_shells)) {
            None
        } else {
            Some(for_zsh)
        };
        Ok(Self {
            files,
            unknown_to_zsh,
        })
    }
}

/// Gives the files that `git upkeep setup` installs. It writes beside the programs only where they lie in a `bin` whose
/// prefix the user may change, and leaves alone the manual of a package.
pub fn files_for_setup(context: &Context) -> Result<Vec<(PathBuf, String)>> {
    let program = std::env::current_exe().cannot("find this program")?;
    let mut folders = InstallManual { prefix: None }.share_folders(context)?;
    if files::exists(&folders.for_man.join("man/man1/git-upkeep.1.gz")) {
        return Ok(Vec::new());
    }
    let is_writable =
        writable::require_changeable(&folders.for_man, [Path::new("man/man1/git-upkeep.1")])
            .is_ok();
    if !is_writable || !paths::parent(&program).ends_with("bin") {
        let own = users_data_folder()?;
        folders = ShareFolders {
            for_man: own.clone(),
            for_shells: own,
        };
    }
    Ok(Manual::in_folders(folders)?.files)
}

fn users_data_folder() -> Result<PathBuf> {
    paths::from_variable_or_home("XDG_DATA_HOME", ".local/share")
        .ok_or_else(|| Error::new("HOME is not set").hint(Hint::NamePrefix))
}

impl InstallManual {
    fn share_folders(&self, context: &Context) -> Result<ShareFolders> {
        if let Some(prefix) = &self.prefix {
            let share = context.cwd.resolve(prefix)?.join("share");
            return Ok(ShareFolders {
                for_man: share.clone(),
                for_shells: share,
            });
        }
        let program = std::env::current_exe().cannot("find this program")?;
        let prefix = paths::parent(paths::parent(&program));
        let for_man = prefix.join("share");
        if is_system(prefix) {
            return Ok(ShareFolders {
                for_shells: for_man.clone(),
                for_man,
            });
        }
        Ok(ShareFolders {
            for_man,
            for_shells: users_data_folder()?,
        })
    }
}

fn is_system(prefix: &Path) -> bool {
    SYSTEM_PREFIXES
        .iter()
        .any(|system| prefix == Path::new(system))
}

impl ManualReport {
    fn of(manual: Manual, tense: Tense) -> Self {
        let files = manual
            .files
            .into_iter()
            .map(|(path, _)| path.into())
            .collect();
        Self {
            files,
            unknown_to_zsh: manual.unknown_to_zsh,
            tense,
        }
    }
}

impl Report for ManualReport {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        for file in &self.files {
            ui.say(format!(
                "{} {file}",
                self.tense.pick("installed", "would install")
            ));
        }
        if let Some(folder) = &self.unknown_to_zsh {
            ui.note(format!(
                "for zsh, put `fpath+=({})` before `compinit` in ~/.zshrc",
                quote(folder)
            ));
        }
    }
}
