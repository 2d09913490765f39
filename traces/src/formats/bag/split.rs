//! Telling the parts of one bag from separate bags, where no `metadata.yaml` lists them.
//!
//! A recorder that crashed wrote no list, and ROS 1's never does. Both number their parts. Separate
//! runs may be numbered too, so parts must also be named for their directory, or follow one another
//! in time.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Catalog, scan};
use crate::formats::schemas::Library;
use crate::input::Location;

/// The longest pause between the messages of two parts, in nanoseconds.
const MAX_PAUSE: i64 = 5_000_000_000;
/// After a pause of up to this, a file is judged alone, but with a warning.
const MAX_DOUBTFUL_PAUSE: i64 = 60_000_000_000;
/// The longest overlap of two parts.
const MAX_OVERLAP: i64 = 1_000_000_000;

/// A file's name without `.zstd` or `.active`, if it is named as a bag's files are.
pub(crate) fn plain_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let plain =
        [".zstd", ".zst", ".active"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let (_, extension) = plain.rsplit_once('.').filter(|_| !name.starts_with('.'))?;
    ["mcap", "db3", "bag"].iter().any(|known| extension.eq_ignore_ascii_case(known)).then_some(plain)
}

/// The files in `directory` that are named as a bag's are. Of one that is there both compressed and
/// not, as playing it or a crash leaves it, only the plain one counts.
pub(crate) fn files(directory: &Path) -> Vec<PathBuf> {
    let mut files = entries(directory);
    files.retain(|path| plain_name(path).is_some() && !path.is_dir());
    files.sort_by(|a, b| (plain_name(a), a).cmp(&(plain_name(b), b)));
    files.dedup_by(|a, b| plain_name(a) == plain_name(b));
    files
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let directory = if directory.as_os_str().is_empty() { Path::new(".") } else { directory };
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// What all the parts of a bag have in their names, and this one's number. It comes last, as in
/// `run_3.mcap`, or first. A date in the name differs from part to part.
fn numbered(path: &Path, is_first: bool) -> Option<(String, u64)> {
    let (stem, extension) = plain_name(path)?.rsplit_once('.')?;
    let (number, rest) = match is_first {
        true => stem.split_once('_')?,
        false => stem.rsplit_once('_').map(|(rest, number)| (number, rest))?,
    };
    let family = format!("{}.{extension}", rest.replace(|c: char| c.is_ascii_digit(), ""));
    Some((family, number.parse().ok().filter(|whole: &u64| whole.to_string() == number)?))
}

/// Whether `later` begins within `pause` of where `earlier` ends. A part with no messages may be anywhere.
fn is_continued(earlier: &Path, later: &Path, pause: i64) -> bool {
    // Only rosbag2 writes these, so their numbers are its own.
    let pause = if plain_name(later).is_some_and(|name| name.ends_with(".db3")) { i64::MAX } else { pause };
    let span = |path: &Path| {
        let mut catalog = Catalog::new(Library::default(), false);
        let (_, scan) = scan(&Location::new(path), &mut catalog, 1).ok()?;
        Some(scan.and_then(|scan| scan.span().0))
    };
    match (span(earlier), span(later)) {
        (Some(Some((start, end))), Some(Some((next, _)))) => {
            next > start && (-MAX_OVERLAP..=pause).contains(&next.saturating_sub(end))
        }
        (earlier, later) => earlier.is_some() && later.is_some(),
    }
}

/// The files of `directory` with their numbers, in order, if they are the parts of one bag.
pub(crate) fn parts(directory: &Path) -> Option<Vec<(u64, PathBuf)>> {
    let files = Some(files(directory)).filter(|files| files.len() > 1)?;
    let own_name = directory.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned();
    [false, true].into_iter().find_map(|is_first| {
        let family = numbered(&files[0], is_first)?.0;
        let number = |path: &PathBuf| {
            Some((numbered(path, is_first).filter(|name| name.0 == family)?.1, path.clone()))
        };
        let mut parts: Vec<_> = files.iter().map(number).collect::<Option<_>>()?;
        parts.sort();
        // Only ROS 2 names its parts for their directory.
        let is_named_for_it = |(number, path): &(u64, PathBuf)| {
            ["mcap", "db3"]
                .iter()
                .any(|extension| plain_name(path) == Some(&format!("{own_name}_{number}.{extension}")))
        };
        let neighbours = || parts.windows(2).filter(|pair| pair[0].0.abs_diff(pair[1].0) == 1);
        let follow = || {
            parts.windows(2).all(|pair| pair[0].0 < pair[1].0)
                && neighbours().next().is_some()
                && neighbours().all(|pair| is_continued(&pair[0].1, &pair[1].1, MAX_PAUSE))
        };
        (parts.iter().all(is_named_for_it) || follow()).then_some(parts)
    })
}

/// A warning for a file that is read by itself, if it is a part of a longer bag.
pub(crate) fn alone(path: &Path) -> Option<String> {
    let directory = path.parent()?;
    let is_part = match crate::formats::rosbag2::listed(directory) {
        Some(names) => names.len() > 1 && names.iter().any(|name| plain_name(name) == plain_name(path)),
        None => {
            let (stem, extension) = path.file_name()?.to_str()?.rsplit_once('_')?;
            let (number, extension) = extension.split_once('.')?;
            let number: u64 = number.parse().ok()?;
            let other = |number| {
                Some(directory.join(format!("{stem}_{number}.{extension}"))).filter(|path| path.is_file())
            };
            number
                .checked_add(1)
                .and_then(other)
                .is_some_and(|next| is_continued(path, &next, MAX_DOUBTFUL_PAUSE))
                || number
                    .checked_sub(1)
                    .and_then(other)
                    .is_some_and(|before| is_continued(&before, path, MAX_DOUBTFUL_PAUSE))
        }
    };
    is_part.then(|| {
        "This file seems to be one part of a split bag, and what happened across its ends was not judged. \
        To judge the parts as one trace, name a directory that holds only them, as `run` would `run_0.mcap` \
        and `run_1.mcap`."
            .to_owned()
    })
}
