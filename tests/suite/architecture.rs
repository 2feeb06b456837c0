//! The rules of `docs/architecture.md`, held against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;

/// Each may use only those that follow it.
const LAYERS: [&str; 15] = [
    "cli",
    "commands",
    "health",
    "machine",
    "pruning",
    "agents",
    "rescue",
    "history",
    "borrowing",
    "worktree",
    "ui",
    "git",
    "sys",
    "error",
    "text",
];
const COMMANDS: [&str; 5] = ["fresh", "guard", "prune", "alternates", "upkeep"];

/// A module by its parts, such as `["git", "refs"]`.
type Module = Vec<String>;

struct Source {
    /// The file without its unit tests.
    text: String,
    /// All that it imports or names by a path, from the top of the crate.
    paths: Vec<Module>,
}

fn sources() -> BTreeMap<Module, Source> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&src) {
        let file = entry.unwrap().into_path();
        let name = file.strip_prefix(&src).unwrap().to_str().unwrap();
        let Some(name) = name.strip_suffix(".rs") else {
            continue;
        };
        if name == "lib" || name.starts_with("bin/") || name.ends_with("/tests") {
            continue;
        }
        let module: Module = name
            .trim_end_matches("/mod")
            .split('/')
            .map(String::from)
            .collect();
        let text = std::fs::read_to_string(&file).unwrap();
        let text = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .to_owned();
        let mut collector = PathCollector {
            module: &module,
            paths: Vec::new(),
        };
        collector.visit_file(&syn::parse_file(&text).unwrap());
        let paths = collector.paths;
        sources.insert(module, Source { text, paths });
    }
    assert!(sources.len() > 100, "the source was not found");
    sources
}

struct PathCollector<'a> {
    module: &'a Module,
    paths: Vec<Module>,
}

impl PathCollector<'_> {
    /// A path into another crate comes out as one into a child that does not exist, and so leads to no file.
    fn add(&mut self, parts: Module) {
        let mut path = self.module.clone();
        for part in parts {
            match part.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                _ => path.push(part),
            }
        }
        self.paths.push(path);
    }

    fn add_tree(&mut self, start: Module, tree: &syn::UseTree) {
        let with = |part: &syn::Ident| [start.clone(), vec![part.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(with(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.add(with(&name.ident)),
            syn::UseTree::Rename(rename) => self.add(with(&rename.ident)),
            syn::UseTree::Glob(_) => self.add(start),
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_tree(start.clone(), item);
                }
            }
        }
    }
}

impl Visit<'_> for PathCollector<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.add(
                path.segments
                    .iter()
                    .map(|part| part.ident.to_string())
                    .collect(),
            );
        }
        syn::visit::visit_path(self, path);
    }
}

/// Gives each file with the other files that it uses.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let sources = sources();
    let file_of = |path: &Module| {
        let mut starts = (1..=path.len()).rev().map(|length| path[..length].to_vec());
        starts.find(|start| sources.contains_key(start))
    };
    let mut imports = BTreeMap::new();
    for (module, source) in &sources {
        let used = source.paths.iter().filter_map(file_of);
        imports.insert(module.clone(), used.filter(|used| used != module).collect());
    }
    imports
}

#[test]
fn imports_point_down_and_no_command_uses_another() {
    let layer = |module: &Module| {
        LAYERS
            .iter()
            .position(|layer| *layer == module[0])
            .expect("a layer that is not listed")
    };
    let command = |module: &Module| {
        COMMANDS
            .into_iter()
            .find(|name| module.starts_with(&["commands".into(), name.to_string()]))
    };
    let mut steps_down = 0;
    for (module, used) in imports() {
        for used in used {
            assert!(layer(&module) <= layer(&used), "{module:?} uses {used:?}");
            steps_down += usize::from(layer(&module) < layer(&used));
            if module[0] == "commands" && command(&used).is_some() {
                assert_eq!(command(&module), command(&used), "{module:?} uses {used:?}");
            }
        }
    }
    assert!(steps_down > 100, "the imports were not understood");
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    // A file that uses none of those that are left, or that none of them uses, is in no circle.
    let mut left = imports();
    loop {
        let before = left.clone();
        left.retain(|module, used| {
            used.iter().any(|used| before.contains_key(used))
                && before.values().any(|used| used.contains(module))
        });
        if left.len() == before.len() {
            break;
        }
    }
    let files: Vec<_> = left.keys().map(|module| module.join("/")).collect();
    assert!(files.is_empty(), "these are in a circle: {files:#?}");
}

#[test]
fn each_kind_of_access_has_one_home() {
    let homes: [(&str, &[&str]); 13] = [
        ("Timestamp::now", &["sys/clock"]),
        ("SystemTime::now", &[]),
        // The kernel gives a sandbox's age, and only the real clock turns that into a moment.
        ("Clock::SYSTEM", &["cli/start", "sys/platform/procfs"]),
        ("os::unix", &["sys/"]),
        ("libc::", &["sys/"]),
        ("rustix::", &["sys/"]),
        ("target_os", &["sys/platform"]),
        ("Command::new(\"git\")", &["git/run"]),
        ("io::stdout", &["ui/"]),
        ("IsTerminal", &["ui/", "sys/input"]),
        ("dialoguer", &["ui/"]),
        ("dry_run", &["cli/"]),
        ("json!", &[]),
    ];
    for (module, source) in sources() {
        let file = module.join("/");
        for (words, allowed) in homes {
            let is_at_home = allowed.iter().any(|home| file.starts_with(home));
            assert!(
                is_at_home || !source.text.contains(words),
                "{file} has `{words}`"
            );
        }
    }
}
