//! The manual's pages, cut into prose and blocks of code.

use std::fs;
use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Page {
    pub path: PathBuf,
    /// The lines outside the blocks.
    pub prose: String,
    pub blocks: Vec<Block>,
}

/// A fenced or an indented block.
pub struct Block {
    /// The words after the opening fence.
    pub labels: Vec<String>,
    pub text: String,
}

impl Block {
    pub fn language(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }
}

impl Page {
    /// README.md, CHANGELOG.md and everything under docs/.
    pub fn all() -> Vec<Page> {
        fn under(path: PathBuf) -> Vec<PathBuf> {
            match fs::read_dir(&path) {
                Ok(entries) => entries.flat_map(|entry| under(entry.unwrap().path())).collect(),
                Err(_) => vec![path],
            }
        }
        let paths = ["README.md", "CHANGELOG.md", "docs"]
            .into_iter()
            .flat_map(|name| under(root().join(name)));
        paths
            .filter(|path| path.extension().is_some_and(|found| found == "md"))
            .map(Page::read)
            .collect()
    }

    pub fn read(path: PathBuf) -> Page {
        let text = fs::read_to_string(&path).unwrap();
        let (mut prose, mut blocks) = (String::new(), Vec::new());
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            if let Some(labels) = line.strip_prefix("```") {
                let inside = lines.by_ref().take_while(|line| *line != "```");
                let text = inside.map(|line| format!("{line}\n")).collect();
                blocks.push(Block {
                    labels: labels.split_whitespace().map(String::from).collect(),
                    text,
                });
            } else if line.starts_with("    ") && prose.ends_with("\n\n") {
                let mut text = format!("{}\n", &line[4..]);
                while let Some(line) = lines.next_if(|line| line.starts_with("    ")) {
                    text += &format!("{}\n", &line[4..]);
                }
                blocks.push(Block { labels: Vec::new(), text });
            } else {
                prose += &format!("{line}\n");
            }
        }
        Page { path, prose, blocks }
    }
}
