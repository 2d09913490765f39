//! What tells one input from another, wherever it is mounted.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::{Handle, Input, Location, Origin};

/// So many bytes are taken from each end of a file.
const END_BYTES: u64 = 1 << 16;
/// How far down a directory is followed, so that links cannot loop.
const MAX_DEPTH: usize = 8;

impl Input {
    /// Writes the name, the size and both ends of each of its files, without the directory that it is in.
    ///
    /// Of a pipe it writes only the name, unless `with_pipes`: its end comes only when it is closed.
    #[doc(hidden)]
    pub fn identify(&self, with_pipes: bool, out: &mut dyn Write) -> io::Result<()> {
        match &self.0 {
            Origin::File(file) => identify(file, with_pipes, 0, out),
            Origin::Merge(_, parts) => parts.iter().try_for_each(|(prefix, part)| {
                write!(out, "merge {prefix:?}")?;
                part.identify(with_pipes, out)
            }),
            Origin::Join(_, parts) => parts.iter().try_for_each(|part| {
                let partitions = part.paths().into_iter().flat_map(crate::join::partitions);
                write!(out, "join {:?}", Vec::from_iter(partitions))?;
                part.identify(with_pipes, out)
            }),
            Origin::Table(name, _) => write!(out, "table {name:?}"),
            Origin::Refused(..) => write!(out, "refused"),
        }
    }
}

fn identify(location: &Location, with_pipes: bool, depth: usize, out: &mut dyn Write) -> io::Result<()> {
    let path: &Path = &location.path;
    if path.is_dir() {
        let entries = fs::read_dir(path).into_iter().flatten().flatten().filter(|_| depth < MAX_DEPTH);
        let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut paths: Vec<_> = visible.map(|entry| entry.path()).collect();
        paths.sort();
        write!(out, "directory of {}", paths.len())?;
        return paths.into_iter().try_for_each(|path| identify(&Location::new(path), false, depth + 1, out));
    }
    write!(out, "file {:?}", path.file_name().unwrap_or_default().to_string_lossy())?;
    if !with_pipes && (location.is_stdin() || !path.is_file()) {
        return Ok(());
    }
    // Whoever reads the file says what is wrong with it.
    match location.open().and_then(|file| Ok((file.size, ends(&file)?))) {
        Ok((size, ends)) => write!(out, "of {size} bytes").and_then(|()| out.write_all(&ends)),
        Err(_) => write!(out, "unreadable"),
    }
}

fn ends(file: &Handle) -> io::Result<Vec<u8>> {
    let head = file.size.min(END_BYTES);
    let tail = (file.size - head).min(END_BYTES);
    Ok([file.at(0).bytes(head as usize)?, file.at(file.size - tail).bytes(tail as usize)?].concat())
}
