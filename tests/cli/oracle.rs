//! Random traces and runs, which must give one result however they come.
