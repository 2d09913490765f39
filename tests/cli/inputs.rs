//! Directories, joins and merges.
