//! Writes CSV, and writes any file so that a failure leaves the earlier one whole.

use std::fmt::Write as _;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use super::cell::resembles_formula;
use super::error::Error;

/// Writes comma-separated rows, cell by cell, that [`Reader`](super::Reader) reads back unchanged.
/// It adds no buffer of its own.
pub struct Writer<W: Write> {
    out: W,
    row: String,
    cells: usize,
}

impl<W: Write> Writer<W> {
    /// A writer that has written nothing yet.
    pub fn new(out: W) -> Self {
        Self { out, row: String::new(), cells: 0 }
    }

    /// Adds text to the row. Text that a spreadsheet would run as a formula gets an apostrophe
    /// in front, which the reader takes off again.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.start_cell();
        let guard = if resembles_formula(text) { "'" } else { "" };
        // Other separators are quoted too, so that no reader takes them for this file's.
        if text.contains([',', '"', '\n', '\r', ';', '\t', '|']) {
            self.row.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
        } else {
            self.row.extend([guard, text]);
        }
        self
    }

    /// Adds a number to the row, with the fewest digits that read back as the same `f64`.
    pub fn number(&mut self, value: f64) -> &mut Self {
        self.start_cell();
        let written = match value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
            true => write!(self.row, "{value}"),
            false => write!(self.row, "{value:e}"),
        };
        written.expect("a string takes any text");
        self
    }

    /// Ends the row, and writes it in one piece.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.row.push('\n');
        let written = self.out.write_all(self.row.as_bytes());
        self.row.clear();
        self.cells = 0;
        written
    }

    /// Writes a whole row of text, such as the header.
    pub fn text_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        for cell in cells {
            self.text(cell.as_ref());
        }
        self.end_row()
    }

    fn start_cell(&mut self) {
        if self.cells > 0 {
            self.row.push(',');
        }
        self.cells += 1;
    }
}

impl From<Error> for io::Error {
    /// Lets `?` pass a reader's error out of the closure given to [`write_atomically`].
    fn from(error: Error) -> Self {
        io::Error::other(error)
    }
}

/// Whether writing to `path` means writing to standard output.
pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Gives `fill` a buffered stream, and makes what it writes the file at `path` only if all goes well.
///
/// A symbolic link is followed, and an existing file keeps its permissions. `-` is standard output;
/// it, devices and pipes are written directly. A table [`Error`] that `fill` passes on with `?` comes
/// back as it was.
pub fn write_atomically<T>(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> Result<T, Error> {
    let path = path.as_ref();
    let (file, written) = if is_standard_output(path) {
        ("standard output".to_owned(), write_buffered(io::stdout().lock(), fill))
    } else {
        let written = match replaceable_file(path) {
            Some(target) => replace(&target, fill),
            None => {
                OpenOptions::new().append(true).open(path).and_then(|out| write_buffered(out, fill))
            }
        };
        (path.display().to_string(), written)
    };
    written.map_err(|cause| cause.downcast().unwrap_or_else(|cause| Error::Write { file, cause }))
}

fn write_buffered<T>(
    out: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let value = fill(&mut out)?;
    out.flush()?;
    Ok(value)
}

/// The regular file, existing or not, that `path` leads to. `None` for a device, a pipe, an open
/// descriptor, a folder or a loop of links: opening those does the right thing or says what is wrong.
pub(super) fn replaceable_file(path: &Path) -> Option<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(target) => path = path.parent()?.join(target),
            Err(_) => {
                return fs::metadata(&path).map_or(true, |about| about.is_file()).then_some(path);
            }
        }
    }
    None
}

fn replace<T>(target: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    // A rename would get round a file's write protection, so ask first as a plain write would.
    let permissions = match OpenOptions::new().write(true).open(target) {
        Ok(earlier) => Some(earlier.metadata()?.permissions()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => return Err(cause),
    };
    // The slow part goes to a file with no name, so that an interruption leaves nothing behind.
    let mut draft = tempfile::tempfile_in(folder).map_err(|cause| io::Error::from(cause.kind()))?;
    let value = write_buffered(&mut draft, fill)?;
    draft.rewind()?;
    let mut named = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        named.as_file().set_permissions(permissions)?;
    }
    io::copy(&mut draft, named.as_file_mut())?;
    named.as_file().sync_all()?;
    named.persist(target)?;
    Ok(value)
}
