//! Git config read in process, for the hook, which may start none. A test holds the result against `git config`.
//!
//! gix parses each file. We follow the includes ourselves, because gix judges a condition by the one file that has it,
//! and does not see `git -c`.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use gix::config::file::{Metadata, init};
use gix::config::{File, Source};
use gix::glob::wildmatch;

use super::head::Head;
use super::layout::{self, Dirs};
use super::settings::{Setting, Settings, bad_value};
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::access::Sharing;
use crate::sys::{identity, input, paths};
use crate::text::show;

/// Git's own limit, which ends a circle of includes.
const DEEPEST_INCLUDE: usize = 10;

/// Reads one file without its includes, as git reads the format of a repository.
pub fn read_one(file: &Path) -> Result<Settings> {
    let text = input::read_or_empty(file, input::LARGE)?;
    parse(&text, file).map(Settings)
}

/// Reads what git would see in a repository, or outside any. To be quick it passes over each file that does not hold
/// `word`, so the result is whole only for keys that have that word in them. `word` is in lower case.
pub fn read_about(word: &str, repo: Option<&Dirs>) -> Result<Settings> {
    let mut reader = Reader {
        word,
        repo,
        wants_urls: false,
        found: Vec::new(),
    };
    reader.read_all()?;
    Ok(Settings(reader.found))
}

/// Reads `core.sharedRepository`. The hook writes files too, so this is always read in process.
pub fn sharing(repo: &Dirs) -> Result<Sharing> {
    const KEY: &str = "core.sharedRepository";
    let settings = read_about("sharedrepository", Some(repo))?;
    let value = settings.text(KEY).unwrap_or_default();
    match (value.as_str(), u32::from_str_radix(&value, 8)) {
        ("umask", _) | (_, Ok(0)) => Ok(Sharing::Umask),
        ("group", _) | (_, Ok(1)) => Ok(Sharing::AtLeast(0o660)),
        ("all" | "world" | "everybody", _) | (_, Ok(2)) => Ok(Sharing::AtLeast(0o664)),
        (_, Ok(mode)) if mode & 0o600 == 0o600 => Ok(Sharing::Exactly(mode & 0o666)),
        (_, Ok(_)) => Err(bad_value(
            KEY,
            value.as_bytes(),
            "the owner must be able to read and write",
        )),
        _ if settings.is_on(KEY)? => Ok(Sharing::AtLeast(0o660)),
        _ => Ok(Sharing::Umask),
    }
}

struct Reader<'a> {
    word: &'a str,
    repo: Option<&'a Dirs>,
    /// This reading collects the URLs of the remotes, so it cannot judge a condition that is about them.
    wants_urls: bool,
    found: Vec<Setting>,
}

impl Reader<'_> {
    fn read_all(&mut self) -> Result<()> {
        let location = |source: Source| source.storage_location(&mut |name| std::env::var_os(name));
        let mut files: Vec<_> = [Source::System, Source::Git, Source::User]
            .into_iter()
            .filter_map(location)
            .collect();
        files.dedup();
        for file in files {
            // Git passes over a user's file that it may not read, as after `su` without a new HOME.
            if let Ok(text) = input::read(&file, input::LARGE) {
                self.add_text(&text, &file, 0)?;
            }
        }
        if let Some(repo) = self.repo {
            let config = repo.common_dir.join("config");
            self.add_file(&config, 0)?;
            let of_worktree = repo.git_dir.join("config.worktree");
            if of_worktree.exists() && read_one(&config)?.is_on("extensions.worktreeConfig")? {
                self.add_file(&of_worktree, 0)?;
            }
        }
        self.add_settings(from_variables()?, Path::new("/"), 0)?;
        self.add_settings(from_command_line()?, Path::new("/"), 0)
    }

    fn add_file(&mut self, file: &Path, depth: usize) -> Result<()> {
        if depth > DEEPEST_INCLUDE {
            let message = format!("{} is included in a circle, or too deeply", show(file));
            return Err(Error::new(message).hint(Hint::FindBadConfigLine));
        }
        if file == Path::new("/dev/null") {
            return Ok(());
        }
        self.add_text(&input::read_or_empty(file, input::LARGE)?, file, depth)
    }

    fn add_text(&mut self, text: &[u8], file: &Path, depth: usize) -> Result<()> {
        let lower_case = text.to_ascii_lowercase();
        if lower_case.contains_str(self.word) || lower_case.contains_str("[include") {
            self.add_settings(parse(text, file)?, file, depth)?;
        }
        Ok(())
    }

    fn add_settings(&mut self, settings: Vec<Setting>, file: &Path, depth: usize) -> Result<()> {
        for setting in settings {
            let is_include = match setting.subsection("includeif", "path") {
                Some(condition) => self.holds(condition, file)?,
                None => setting.key == "include.path",
            };
            let included = setting.value.clone().filter(|_| is_include);
            self.found.push(setting);
            if let Some(included) = included.as_ref().and_then(|path| expand(path)) {
                self.add_file(&paths::parent(file).join(included), depth + 1)?;
            }
        }
        Ok(())
    }

    /// Judges the condition of an `includeIf`. One that we do not know is false, as it is for git.
    fn holds(&self, condition: &str, file: &Path) -> Result<bool> {
        if let Some(pattern) = condition.strip_prefix("hasconfig:remote.*.url:") {
            return Ok(!self.wants_urls && self.has_remote_url(pattern)?);
        }
        let (Some(repo), Some((kind, pattern))) = (self.repo, condition.split_once(':')) else {
            return Ok(false);
        };
        let ignores_case = kind.ends_with("/i");
        Ok(match kind {
            "gitdir" | "gitdir/i" => path_fits(pattern, file, &repo.git_dir, ignores_case),
            "worktree" | "worktree/i" => layout::usual_work_tree(repo)
                .is_some_and(|root| path_fits(pattern, file, &root, ignores_case)),
            "onbranch" => {
                let branch = Head::from_files(&repo.git_dir).branch;
                branch.is_some_and(|branch| {
                    fits(
                        &with_all_below(pattern.as_bytes()),
                        branch.as_bytes(),
                        false,
                    )
                })
            }
            _ => false,
        })
    }

    fn has_remote_url(&self, pattern: &str) -> Result<bool> {
        let mut reader = Reader {
            word: "url",
            repo: self.repo,
            wants_urls: true,
            found: Vec::new(),
        };
        reader.read_all()?;
        let mut urls = reader
            .found
            .iter()
            .filter(|setting| setting.subsection("remote", "url").is_some());
        Ok(urls.any(|url| {
            url.value
                .as_ref()
                .is_some_and(|url| fits(pattern.as_bytes(), url, false))
        }))
    }
}

/// Expands `~` and `~user`.
fn expand(path: &[u8]) -> Option<PathBuf> {
    let home = paths::home();
    let context = gix::config::path::interpolate::Context {
        home_dir: home.as_deref(),
        ..Default::default()
    };
    gix::config::Path::from(BString::from(path))
        .interpolate(context)
        .ok()
}

fn path_fits(pattern: &str, file: &Path, path: &Path, ignores_case: bool) -> bool {
    let from = |folder: &Path, rest: &str| identity::follow_links(folder).join(rest);
    let whole_pattern = if let Some(rest) = pattern.strip_prefix("./") {
        from(paths::parent(&identity::follow_links(file)), rest)
    } else if let Some(rest) = pattern.strip_prefix("~/")
        && let Some(home) = paths::home()
    {
        from(&home, rest)
    } else if pattern.starts_with(['/', '~']) {
        expand(pattern.as_bytes()).unwrap_or_default()
    } else {
        format!("**/{pattern}").into()
    };
    let pattern = with_all_below(paths::bytes(&whole_pattern));
    fits(&pattern, paths::bytes(path), ignores_case)
        || as_the_shell_names(path)
            .is_some_and(|path| fits(&pattern, paths::bytes(&path), ignores_case))
}

/// Git also tries the name by which the shell came to the top of a checkout, which may lead through a symlink.
fn as_the_shell_names(git_dir: &Path) -> Option<PathBuf> {
    let named = paths::from_variable("PWD")?.join(".git");
    (identity::resolve(&named) == git_dir).then_some(named)
}

fn with_all_below(pattern: &[u8]) -> Vec<u8> {
    let below: &[u8] = if pattern.ends_with(b"/") { b"**" } else { b"" };
    [pattern, below].concat()
}

fn fits(pattern: &[u8], text: &[u8], ignores_case: bool) -> bool {
    let mut mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
    mode.set(wildmatch::Mode::IGNORE_CASE, ignores_case);
    wildmatch(pattern.as_bstr(), text.as_bstr(), mode)
}

fn parse(text: &[u8], file: &Path) -> Result<Vec<Setting>> {
    let parsed = File::from_bytes_no_includes(text, Metadata::api(), init::Options::default())
        .at("read the settings in", file)
        .map_err(|error| error.hint(Hint::FindBadConfigLine))?;
    let mut settings = Vec::new();
    for section in parsed.sections() {
        let header = section.header();
        let prefix = match header.subsection_name() {
            Some(subsection) => format!("{}.{subsection}", header.name()),
            None => header.name().to_string(),
        };
        let mut done = Vec::new();
        for name in section.value_names().map(|name| name.to_ascii_lowercase()) {
            if done.contains(&name) {
                continue;
            }
            let key = format!("{prefix}.{name}");
            if section.value_implicit(&name) == Some(None) {
                settings.push(Setting::new(&key, None));
            } else {
                let values = section.values(&name).into_iter();
                settings.extend(values.map(|value| Setting::new(&key, Some(value))));
            }
            done.push(name);
        }
    }
    Ok(settings)
}

/// Counts the settings that the environment gives as `GIT_CONFIG_KEY_<n>` and `GIT_CONFIG_VALUE_<n>`.
pub fn count_in_variables() -> Result<usize> {
    match std::env::var("GIT_CONFIG_COUNT") {
        Ok(count) if !count.is_empty() => count.parse().cannot("read GIT_CONFIG_COUNT"),
        _ => Ok(0),
    }
}

fn from_variables() -> Result<Vec<Setting>> {
    let variable = |name: String| {
        std::env::var_os(&name).ok_or_else(|| Error::new(format!("{name} is not set")))
    };
    let mut settings = Vec::new();
    for number in 0..count_in_variables()? {
        let key = variable(format!("GIT_CONFIG_KEY_{number}"))?;
        let value = variable(format!("GIT_CONFIG_VALUE_{number}"))?;
        settings.push(Setting::new(
            &key.to_string_lossy(),
            Some(value.as_encoded_bytes().into()),
        ));
    }
    Ok(settings)
}

/// `git -c` reaches us as shell words: `'key'='value'`, `'key'=` for a bare key, or the older `'key=value'`.
fn from_command_line() -> Result<Vec<Setting>> {
    let variable = std::env::var_os("GIT_CONFIG_PARAMETERS").unwrap_or_default();
    let line = variable.as_encoded_bytes();
    let words = shlex::bytes::split(line)
        .ok_or_else(|| Error::new("cannot read the settings given with `git -c`"))?;
    let mut settings = Vec::new();
    for word in &words {
        let (key, value) = word.split_once_str("=").unwrap_or((word, b""));
        let is_bare = value.is_empty() && !line.contains_str([b"'", key, b"'=''"].concat());
        let value = if is_bare { None } else { Some(value.into()) };
        settings.push(Setting::new(&key.to_str_lossy(), value));
    }
    Ok(settings)
}
