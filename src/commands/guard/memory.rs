//! What the hook remembers of one conversation, from one call to the next.
//!
//! The hook works without it, so no failure here is an error. A conversation with no id has no memory.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::git::{StoredId, digest};
use crate::sys::access::Sharing;
use crate::sys::meta::Stamp;
use crate::sys::stored::{self, StoredPath};
use crate::sys::{files, input, write};
use crate::worktree::sightings;

#[derive(Clone)]
pub struct Memory {
    file: Option<PathBuf>,
    now: Timestamp,
    /// These are as this process last read or wrote them.
    pub notes: Notes,
}

/// In each list the newest comes last.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub actors: Vec<Actor>,
    pub checkouts: Vec<Outlook>,
    pub running: Vec<Running>,
    /// What has been said or logged.
    pub told: Vec<Topic>,
    /// What the person has said yes to.
    pub approved: Vec<Topic>,
    /// What was put to the person, each with the fingerprint of its call.
    pub asked: Vec<(Topic, String)>,
    /// Text that waits for the next moment at which its model listens, each with the subagent that it is for.
    pub mail: Vec<(Option<String>, String)>,
    /// The last few events that one of our entries has saved checkpoints for.
    pub saved_for: Vec<Topic>,
}

/// The hash of one thing that can come up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Topic(String);

impl Topic {
    pub fn new(what: &str) -> Self {
        Self(format!("{:.16}", digest(what.as_bytes())))
    }
}

/// The conversation itself, or one of its subagents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    pub subagent: Option<String>,
    /// It has none if it started outside the linked worktrees.
    pub home: Option<Home>,
    /// A worktree that it has entered with a tool, and not left yet.
    pub entered: Option<Home>,
    /// The checkout in which it last stood.
    pub last_root: Option<StoredPath>,
    /// The last few worktrees that it has added itself.
    #[serde(default)]
    pub added: Vec<StoredPath>,
}

/// The linked worktree that an actor belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Home {
    pub root: StoredPath,
    pub common_dir: StoredPath,
}

/// How one checkout stood when the conversation last looked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outlook {
    pub root: StoredPath,
    pub branch: Option<String>,
    pub commit: Option<StoredId>,
    /// While these files have these stamps, the rest is still true.
    pub watched: Vec<(StoredPath, Option<Stamp>)>,
    /// The short hashes of the paths that its upstream or base has deleted.
    pub deleted: Vec<u32>,
}

/// How things stood before a shell command that has not ended yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Running {
    pub call: String,
    pub subagent: Option<String>,
    /// Its actor has gone on to another call, and we have heard of no end. Not every agent reports a failure.
    pub is_overtaken: bool,
    pub since: Timestamp,
    pub head: Option<StoredId>,
    pub top_of_stash: Option<StoredId>,
}

impl Notes {
    fn parse(text: &[u8], file: &Path) -> Self {
        // A writer that was killed may have left the end of a longer record behind the first line.
        stored::from_line(text.lines().next().unwrap_or_default(), file).unwrap_or_default()
    }

    pub fn actor(&self, subagent: &Option<String>) -> Option<&Actor> {
        self.actors.iter().find(|actor| actor.subagent == *subagent)
    }

    pub fn outlook(&self, root: &Path) -> Option<&Outlook> {
        self.checkouts.iter().find(|outlook| *outlook.root == root)
    }

    pub fn set_outlook(&mut self, outlook: &Outlook) {
        self.checkouts.retain(|other| other.root != outlook.root);
        self.checkouts.push(outlook.clone());
    }

    /// Every call reads the notes, so the oldest go. The conversation itself is never forgotten.
    fn trim(&mut self) {
        fn keep_newest<T>(list: &mut Vec<T>, most: usize) {
            list.drain(..list.len().saturating_sub(most));
        }
        self.actors.sort_by_key(|actor| actor.subagent.is_none());
        keep_newest(&mut self.actors, 100);
        keep_newest(&mut self.checkouts, 30);
        keep_newest(&mut self.running, 16);
        keep_newest(&mut self.told, 1000);
        keep_newest(&mut self.approved, 1000);
        keep_newest(&mut self.asked, 100);
        keep_newest(&mut self.mail, 20);
        keep_newest(&mut self.saved_for, 8);
    }
}

impl Actor {
    pub fn belongs_to(&self) -> Option<&Home> {
        self.entered.as_ref().or(self.home.as_ref())
    }
}

impl Memory {
    /// Reads nothing yet.
    pub fn of(session: Option<&str>, now: Timestamp) -> Self {
        let file = session.and_then(|session| sightings::file_of(session, "-notes.json").ok());
        Self {
            file,
            now,
            notes: Notes::default(),
        }
    }

    pub fn load(&mut self) {
        if let Some(file) = &self.file {
            self.notes = Notes::parse(&input::read_in_turn(file).unwrap_or_default(), file);
        }
    }

    pub fn lasts(&self) -> bool {
        self.file.is_some()
    }

    /// Applies `edit` to the stored notes. Other calls of the conversation may run at the same time, and wait their turn.
    pub fn change<T>(&mut self, edit: impl Fn(&mut Notes) -> T) -> T {
        let mut outcome = None;
        if let Some(file) = &self.file {
            if !files::exists(file) {
                let _ = sightings::make_room(self.now);
            }
            let _ = write::update_in_turn(file, Sharing::Umask, |text| {
                self.notes = Notes::parse(text, file);
                outcome = Some(edit(&mut self.notes));
                self.notes.trim();
                stored::to_line(&self.notes)
            });
        }
        outcome.unwrap_or_else(|| edit(&mut self.notes))
    }

    /// Notes that something has come up, and says whether that is for the first time.
    pub fn is_news(&mut self, topic: &Topic) -> bool {
        !self.notes.told.contains(topic) && self.change(|notes| add_new(&mut notes.told, topic))
    }
}

/// Returns whether the list lacked the topic.
pub fn add_new(list: &mut Vec<Topic>, topic: &Topic) -> bool {
    let is_new = !list.contains(topic);
    if is_new {
        list.push(topic.clone());
    }
    is_new
}
