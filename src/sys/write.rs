//! Creating and removing files so that a crash loses nothing. What root creates here goes to the owner of its folder.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

use super::access::{self, Sharing};
use super::meta::Meta;
use super::{files, input, paths};
use crate::error::{Cannot, Error, Result};
use crate::text::show;

/// Starts the name of each temporary file of ours. `git gc` clears old `tmp_` files among the objects.
const TEMP_PREFIX: &str = "tmp_upkeep_";

pub fn is_temporary(path: &Path) -> bool {
    paths::name(path).starts_with(TEMP_PREFIX.as_bytes())
}

pub fn make_folders(folder: &Path) -> Result<()> {
    make_shared_folders(folder, Sharing::Umask)
}

/// Creates a folder and those above it. `sharing` applies to the new ones.
pub fn make_shared_folders(folder: &Path, sharing: Sharing) -> Result<()> {
    let is_missing = |above: &&Path| !above.as_os_str().is_empty() && !above.is_dir();
    let missing: Vec<_> = folder.ancestors().take_while(is_missing).collect();
    for new in missing.into_iter().rev() {
        match fs::create_dir(new) {
            Ok(()) => {
                access::give_to_folder_owner(new);
                sharing.apply(new);
            }
            // Another run was quicker.
            Err(_) if new.is_dir() => {}
            Err(error) => return Err(Error::at("create", folder, error)),
        }
    }
    Ok(())
}

/// Creates a folder that only its owner can enter, unless one is there. Returns whether it did.
pub fn make_private_folder(folder: &Path) -> Result<bool> {
    make_folders(paths::parent(folder))?;
    match DirBuilder::new().mode(0o700).create(folder) {
        Ok(()) => {
            access::give_to_folder_owner(folder);
            Ok(true)
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(Error::at("create", folder, error)),
    }
}

/// Creates a private folder in the system's place for temporary files.
pub fn scratch_folder() -> Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("git-upkeep-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir();
    folder.cannot("create a temporary folder")
}

pub fn temp_folder_in(parent: &Path) -> Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix(TEMP_PREFIX)
        .tempdir_in(parent);
    folder.at("write in", parent)
}

/// Creates a temporary file beside `path`, to be renamed to it.
pub fn temp_beside(path: &Path, sharing: Sharing) -> Result<NamedTempFile> {
    make_shared_folders(paths::parent(path), sharing)?;
    let temp = temp_with_mode(path, 0o666)?;
    sharing.apply(temp.path());
    Ok(temp)
}

/// As [`temp_beside`], for bytes that nobody else may see until the file has its own mode.
pub fn private_temp_beside(path: &Path) -> Result<NamedTempFile> {
    make_folders(paths::parent(path))?;
    temp_with_mode(path, 0o600)
}

fn temp_with_mode(path: &Path, mode: u32) -> Result<NamedTempFile> {
    let temp = tempfile::Builder::new()
        .prefix(TEMP_PREFIX)
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(paths::parent(path))
        .at("write", path)?;
    access::give_to_folder_owner(temp.path());
    Ok(temp)
}

/// Gives a temporary file its name, in place of whatever has it.
pub fn persist(temp: NamedTempFile, path: &Path) -> Result<()> {
    match temp.persist(path) {
        Ok(_) => Ok(()),
        Err(failed) => Err(Error::at("write", path, failed.error)),
    }
}

/// Replaces a file in one step, and keeps its owner and mode. A power cut leaves the old content or the new, and after
/// [`sync_folder`] the new.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    replace_shared(path, content, Sharing::Umask)
}

/// As [`replace`], where `sharing` applies to a file or folder that is new.
pub fn replace_shared(path: &Path, content: &[u8], sharing: Sharing) -> Result<()> {
    let mut temp = temp_beside(path, sharing)?;
    if let Some(old) = files::stat(path)?
        && old.is_file()
    {
        access::give(temp.path(), old.owner());
        temp.as_file()
            .set_permissions(old.permissions())
            .at("write", path)?;
    }
    temp.write_all(content).at("write", path)?;
    sync_file(temp.as_file()).at("write", path)?;
    persist(temp, path)
}

/// As [`replace_shared`] for a cache, which need not wait for the disk.
pub fn replace_cache(path: &Path, content: &[u8], sharing: Sharing) -> Result<()> {
    let mut temp = temp_beside(path, sharing)?;
    temp.write_all(content).at("write", path)?;
    persist(temp, path)
}

/// Replaces a file that we can do without, so this does not wait for the disk.
pub fn replace_private_cache(path: &Path, content: &[u8]) -> Result<()> {
    let mut temp = private_temp_beside(path)?;
    temp.write_all(content).at("write", path)?;
    persist(temp, path)
}

/// Creates a file whole, unless one is there. Returns whether it did.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    let mut temp = temp_beside(path, Sharing::Umask)?;
    temp.write_all(content).at("write", path)?;
    persist_if_free(temp, path)
}

/// Gives a temporary file its name, unless something has it. Returns whether it did.
pub fn persist_if_free(temp: NamedTempFile, path: &Path) -> Result<bool> {
    match temp.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(Error::at("write", path, failed.error)),
    }
}

/// Gives a small file the content that `next` makes of its present one. Other processes wait their turn.
pub fn update_in_turn(
    path: &Path,
    sharing: Sharing,
    next: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<()> {
    let turn = open_to_append(path, sharing)?;
    turn.lock().at("lock", path)?;
    let old = input::read_or_empty(path, input::SMALL)?;
    let content = next(&old)?;
    if content == old {
        return Ok(());
    }
    // To write over the old bytes needs no free disk.
    let mut file = File::options().write(true).open(path).at("write", path)?;
    file.write_all(&content).at("write", path)?;
    file.set_len(content.len() as u64).at("write", path)
}

/// Opens a file for writing at its end, and creates it if need be.
pub fn open_to_append(path: &Path, sharing: Sharing) -> Result<File> {
    make_shared_folders(paths::parent(path), sharing)?;
    let is_new = !files::exists(path);
    let file = File::options()
        .create(true)
        .append(true)
        .open(path)
        .at("write", path)?;
    if is_new {
        access::give_to_folder_owner(path);
        sharing.apply(path);
    }
    Ok(file)
}

pub fn append(path: &Path, content: &[u8], sharing: Sharing) -> Result<()> {
    open_to_append(path, sharing)?
        .write_all(content)
        .at("write", path)
}

/// As [`append`], for a file that nobody else is writing. If the disk fills up, no part of `content` stays.
pub fn append_whole(path: &Path, content: &[u8]) -> Result<()> {
    let mut file = open_to_append(path, Sharing::Umask)?;
    let length = file.metadata().at("write", path)?.len();
    let written = file.write_all(content);
    if written.is_err() {
        let _ = file.set_len(length);
    }
    written.at("write", path)
}

pub fn symlink(target: &Path, link: &Path) -> Result<()> {
    std::os::unix::fs::symlink(target, link).at("write", link)?;
    access::give_to_folder_owner(link);
    Ok(())
}

/// Empties a folder that only looks vacant, since neither git nor a rename would take its place.
pub fn remove_what_finder_left(folder: &Path) -> Result<()> {
    if !files::looks_vacant(folder)? {
        return Ok(());
    }
    let file = folder.join(files::FINDER_FILE);
    match fs::remove_file(&file) {
        Err(error) if input::is_absent(&error) => Ok(()),
        outcome => outcome.at("remove", &file),
    }
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).at(&format!("move {} to", show(from)), to)
}

/// Hands a file's bytes to the drive. A Mac's drive may keep them in its cache until [`sync_folder`] is called: `sync_all`
/// would flush the whole drive there, which is too slow to do for each file.
pub fn sync_file(file: &File) -> std::io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

/// Makes the entries of a folder, and all files that were synced before, survive a power cut where the volume can.
pub fn sync_folder(folder: &Path) -> Result<()> {
    // Volumes refuse the call in many ways. Only these errors say that something has not reached the disk.
    const FAILED_WRITE: [i32; 3] = [libc::EIO, libc::ENOSPC, libc::EDQUOT];
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error)
            if error
                .raw_os_error()
                .is_some_and(|code| FAILED_WRITE.contains(&code)) =>
        {
            Err(Error::at("write", folder, error))
        }
        _ => Ok(()),
    }
}

/// Removes a file or a whole tree, read-only folders included. An absent one is no error.
pub fn remove(path: &Path) -> Result<()> {
    let outcome = match files::stat(path)? {
        None => return Ok(()),
        Some(meta) if !meta.is_dir() => fs::remove_file(path),
        Some(_) if fs::remove_dir_all(path).is_ok() => return Ok(()),
        Some(_) => {
            make_folders_writable(path)?;
            fs::remove_dir_all(path)
        }
    };
    match outcome {
        Err(error) if input::is_absent(&error) => Ok(()),
        other => other.at("remove", path),
    }
}

/// Each folder is opened up before it is listed, which a ready-made walk does the other way round.
fn make_folders_writable(top: &Path) -> Result<()> {
    let mut ahead = vec![top.to_owned()];
    while let Some(path) = ahead.pop() {
        if let Some(meta) = files::stat(&path)?
            && meta.is_dir()
        {
            if meta.mode_bits() & 0o700 != 0o700 {
                let open = Permissions::from_mode(meta.mode_bits() | 0o700);
                fs::set_permissions(&path, open).at("remove", &path)?;
            }
            ahead.extend(files::list(&path)?);
        }
    }
    Ok(())
}

/// Runs a step that changes what is in `folder`, and then gives that its old time back where we may.
pub fn keeping_time<T>(folder: &Path, step: impl FnOnce() -> T) -> T {
    let time = folder.metadata().and_then(|meta| meta.modified());
    let outcome = step();
    let _ = time.and_then(|time| File::open(folder)?.set_modified(time));
    outcome
}

/// Removes the empty folders above `relative`, up to `root` or the one that we stand in.
pub fn remove_emptied_folders(root: &Path, relative: &Path) -> Result<()> {
    let here = files::stat(Path::new("."))?.map(|meta| meta.file_id());
    let path = root.join(relative);
    for folder in path
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root)
    {
        let is_here = files::stat(folder)?.map(|meta| meta.file_id()) == here;
        if is_here || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
