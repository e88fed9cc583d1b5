//! What the manual points at is there.

use std::collections::HashSet;
use std::fs;

use super::page::{Page, root};

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let kept: String = heading.trim_start_matches('#').trim().chars().filter(is_kept).collect();
    kept.to_lowercase().replace(' ', "-")
}

#[test]
fn links_and_anchors_resolve_and_reach_every_page() {
    let (pages, mut reached, mut broken) = (Page::all(), HashSet::new(), Vec::new());
    for page in &pages {
        let outside_code: String = page.prose.split('`').step_by(2).collect();
        let links = outside_code.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_place = || {
                let prose = Page::read(target.clone()).prose;
                prose.lines().any(|line| line.starts_with('#') && anchor(line) == place)
            };
            match target.canonicalize() {
                Ok(found) if place.is_empty() || has_place() => _ = reached.insert(found),
                _ => broken.push(format!("{}: {link}", page.path.display())),
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    for Page { path, .. } in pages.iter().filter(|page| !page.path.ends_with("README.md")) {
        assert!(
            reached.contains(&path.canonicalize().unwrap()),
            "nothing links to {}",
            path.display()
        );
    }
}

#[test]
fn each_result_of_the_papers_names_a_test_that_exists() {
    let page = Page::read(root().join("docs/papers.md"));
    let (papers, _credits) = page.prose.split_once("## Other prior work").unwrap();
    let rows =
        papers.lines().filter(|line| line.starts_with("| ") && line.matches(" | ").count() == 2);
    let rows: Vec<_> = rows.filter(|row| !row.starts_with("| in the paper")).collect();
    assert!(rows.len() > 25);
    for row in rows {
        let tests: Vec<_> =
            row.rsplit(" | ").next().unwrap().split('`').skip(1).step_by(2).collect();
        assert!(!tests.is_empty(), "{row}");
        for test in tests {
            let (module, name) = test.rsplit_once("::").expect(test);
            let path = root().join("tests/suite").join(module.replace("::", "/"));
            let source = fs::read_to_string(path.with_extension("rs"));
            let source = source.or_else(|_| fs::read_to_string(path.join("mod.rs"))).expect(test);
            assert!(source.contains(&format!("fn {name}(")), "there is no test {test}");
        }
    }
}
